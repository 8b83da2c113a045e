//! From written types to the IR's.

use kport_ir::{Alias, ExprKind, Kind, Length, Scalar};

use crate::names::scope::{ScopeKind, Wanted};
use crate::*;

impl Front<'_> {
    pub(crate) fn resolve_type(&mut self, ty: &ast::Type, at: At) -> Result<Type> {
        Work::Lowering.spend(1, at);
        Ok(match ty {
            ast::Type::Fundamental("void") => Type::void(),
            ast::Type::Fundamental("long double") if self.program.is_whole => {
                return refuse(
                    at,
                    "a `long double` has another size on the device",
                    "use `double` in what kernels see",
                );
            }
            // nvcc treats `long double` as `double` in device code.
            ast::Type::Fundamental("long double") => Scalar::Double.into(),
            ast::Type::Fundamental("char") => self.plain_char.into(),
            ast::Type::Fundamental(name) => match Scalar::from_cpp_name(name) {
                Some(scalar) => scalar.into(),
                None => return refuse(at, format!("OpenCL has no `{name}`"), "use two 64-bit integers"),
            },
            ast::Type::Named(name) => self.named_type(name, Wanted::Type)?,
            ast::Type::Tagged(name) => self.tagged_type(name)?,
            ast::Type::Auto | ast::Type::DecltypeAuto => {
                return fail(at, "`auto` has nothing to be deduced from here");
            }
            ast::Type::Decltype(operand) => self.decltype(operand)?,
            ast::Type::Qualified(inner, qualifiers) => self.resolve_type(inner, at)?.qualified(*qualifiers),
            ast::Type::Pointer(pointee) => match self.resolve_type(pointee, at)? {
                pointee if pointee.is_reference() => {
                    return fail(at, "a pointer cannot point to a reference");
                }
                pointee => self.pointer_to_function(&pointee).unwrap_or_else(|| pointee.pointer()),
            },
            ast::Type::Reference { to, rvalue } => match self.resolve_type(to, at)? {
                to if to.is_void() => return fail(at, "a reference cannot refer to `void`"),
                to => self.pointer_to_function(&to).unwrap_or_else(|| to.reference(*rvalue)),
            },
            ast::Type::Array(element, length) => {
                let element = self.resolve_type(element, at)?;
                element.array(length.as_ref().map_or(Ok(0.into()), |length| self.array_length(length))?)
            }
            ast::Type::MemberPointer { member, .. } if matches!(**member, ast::Type::Function(_)) => {
                return refuse(
                    at,
                    "a pointer to a method must be known when the kernel is built",
                    "declare it `auto`, or pass a lambda",
                );
            }
            ast::Type::MemberPointer { member, class } => {
                let (class, member) = (self.named_type(class, Wanted::Type)?, self.resolve_type(member, at)?);
                self.member_pointer_type(class, member, at)?
            }
            ast::Type::Function(signature) if self.program.is_whole => self.function_type(signature, at)?,
            ast::Type::Unread(error) => return Err(Box::new((**error).clone()).doubtful()),
            ast::Type::Function(_) => Kind::Function.into(),
        })
    }

    fn named_type(&mut self, name: &ast::Name, wanted: Wanted) -> Result<Type> {
        match self.resolve(name, wanted)? {
            Entity::Type(ty) => Ok(ty),
            Entity::ClassTemplate(_) => {
                refuse(name.at, format!("`{name}` needs template arguments"), "write them out")
            }
            _ => fail(name.at, format!("`{name}` is not a type")),
        }
    }

    /// In a whole program a member may point to what the host alone knows, such as a `FILE`. That has no size here.
    pub(crate) fn member_type(&mut self, ty: &ast::Type, at: At) -> Result<Type> {
        self.resolve_type(ty, at).or_else(|error| {
            let name = pointed_to(ty).filter(|_| self.program.is_whole).ok_or_else(|| error.clone())?;
            let first = name.segments[0].name;
            if first != "std" && !self.is_unheard_of(first, Wanted::Anything, name.at) {
                return Err(error);
            }
            let namespace = self.enclosing_namespace(self.scope);
            Ok(Type::from(self.new_class(self.identity(&name.last().name, name.at), namespace)).pointer())
        })
    }

    fn is_unheard_of(&mut self, word: Symbol, wanted: Wanted, at: At) -> bool {
        // In OpenCL every unparsed declaration is an error, so one may be blamed wherever it has the name.
        let head = if self.unit.is_opencl { usize::MAX } else { 4 };
        self.find(word, wanted, at).is_empty()
            && !self.unparsed.iter().any(|unparsed| {
                unparsed.tokens.tokens(self.unit).iter().take(head).any(|token| token.text == word)
            })
    }

    fn tagged_type(&mut self, name: &ast::Name) -> Result<Type> {
        if let Some(word) = name.as_plain()
            && self.is_unheard_of(word, Wanted::Tag, name.at)
        {
            let namespace = self.enclosing_namespace(self.scope);
            let record = self.new_class(self.identity(&word, name.at), namespace);
            self.bind(namespace, word, name.at, Entity::Type(record.into()));
        }
        self.named_type(name, Wanted::Tag)
    }

    fn array_length(&mut self, length: &ast::Expr) -> Result<Length> {
        let (value, spelled) = self.symbolic_integer(length)?;
        match u64::try_from(value) {
            Ok(value) if value > 0 => {
                let is_symbolic = spelled.any(|part| matches!(part.kind, ExprKind::Constant(_)));
                Ok(Length { value, spelled: is_symbolic.then(|| Rc::new(spelled)) })
            }
            _ => fail(length.at, format!("an array cannot have {value} elements")),
        }
    }

    pub(crate) fn decltype(&mut self, operand: &ast::Expr) -> Result<Type> {
        if let ast::ExprKind::Name(name) = &operand.kind
            && let Entity::Local(variable) = self.resolve(name, Wanted::Anything)?
        {
            return Ok(variable.declared.clone());
        }
        let value = self.unevaluated(|front| front.value(operand))?;
        if self.unit.is_opencl && self.is_truth(&value.expr) {
            return Ok(Scalar::Int.into());
        }
        if !names_entity(operand) {
            return Ok(value.declared_type());
        }
        // A reference member is read through its field, and a `mutable` one through a cast.
        let mut stored = &value.expr;
        while let ExprKind::Deref(inner)
        | ExprKind::AddressOf(inner)
        | ExprKind::Cast { operand: inner, .. } = &stored.kind
        {
            stored = inner;
        }
        if let (ExprKind::Field(object, index), None) = (&stored.kind, &value.bits)
            && let Some(record) = object.ty.record()
        {
            let member = self.classes[record.index()].members.iter().find(|member| member.field == *index);
            return Ok(member.map_or(&self.module[record].fields[*index].ty, |member| &member.ty).clone());
        }
        Ok(value.expr.ty)
    }

    pub(crate) fn alias(
        &mut self,
        alias: &ast::Alias,
        scope: ScopeId,
        arguments: Option<Vec<Argument>>,
        at: At,
    ) -> Result<Entity> {
        if alias.template.is_some() != arguments.is_some() {
            return fail(
                at,
                format!(
                    "`{}` {} template arguments",
                    alias.name,
                    if arguments.is_some() { "takes no" } else { "needs" }
                ),
            );
        }
        self.once((alias.at, scope, arguments.clone().unwrap_or_default()), |front| {
            if let Some((head, arguments)) = alias.template.as_ref().zip(arguments) {
                front.scope = front.bind_written_arguments(head, scope, arguments, at)?.0;
            }
            let mut ty = front.resolve_type(&alias.ty, alias.at)?;
            if !alias.alignment.is_empty() {
                front.alignment_of_typedef(&ast::Type::Named(ast::Name::plain(alias.name, alias.at)), at)?;
            }
            let in_namespace = matches!(front.scope_data(front.scope).kind, ScopeKind::Namespace(_));
            if in_namespace && ty.scalar().is_some() && !ty.is_bool() && !front.unit.is_builtin(alias.at) {
                let identity = front.identity_of_statement(&alias.name, alias.at);
                let named = Alias { identity, ty: ty.kind.clone().into() };
                ty.alias = Some(front.module.add_alias(named));
            }
            Ok(Entity::Type(ty))
        })
    }

    /// Fails unless objects of this type can be made.
    pub(crate) fn require_complete(&mut self, ty: &Type, at: At) -> Result<()> {
        match &ty.innermost_element().kind {
            Kind::Record(record) => self.complete(*record, at)?,
            Kind::Pointer(pointee, _) if pointee.kind == Kind::Function => return function_pointer(at),
            Kind::Function => return function_pointer(at),
            _ => {}
        }
        match self.module.layout(ty) {
            Some(_) => Ok(()),
            None => fail(at, format!("`{}` has no size, or one too large", self.describe(ty))),
        }
    }

    /// The type as C++ writes it.
    pub(crate) fn describe(&self, ty: &Type) -> String {
        Work::Lowering.spend(1, None);
        let constness = if ty.is_const() { "const " } else { "" };
        match &ty.kind {
            Kind::Void => format!("{constness}void"),
            Kind::Scalar(scalar) => format!("{constness}{}", scalar.cpp_name()),
            Kind::Enum(index, _) => format!("{constness}{}", self.enums[*index as usize].name),
            Kind::Pointer(pointee, _) => format!("{} *", self.describe(pointee)),
            Kind::Reference(to, rvalue) => {
                format!("{} {}", self.describe(to), if *rvalue { "&&" } else { "&" })
            }
            Kind::Array(element, length) => format!("{}[{}]", self.describe(element), length.value),
            Kind::Null => "nullptr_t".into(),
            Kind::Function => "function".into(),
            Kind::Record(record) => {
                let arguments = self.classes[record.index()]
                    .instance
                    .as_ref()
                    .map(|(_, arguments)| self.describe_arguments(arguments));
                format!("{constness}{}{}", self.module[*record].identity.name, arguments.unwrap_or_default())
            }
        }
    }

    /// The type as part of an identifier.
    pub(crate) fn type_suffix(&self, ty: &Type) -> String {
        match &ty.kind {
            Kind::Scalar(scalar) => scalar.opencl_name().into(),
            Kind::Pointer(pointee, _) | Kind::Array(pointee, _) => {
                format!("{}_ptr", self.type_suffix(pointee))
            }
            Kind::Reference(to, _) => self.type_suffix(to),
            Kind::Record(record) => {
                let identity = &self.module[*record].identity;
                let words = std::iter::once(&identity.name)
                    .chain(&identity.suffixes)
                    .map(|word| word.trim_start_matches('_'));
                words.collect::<Vec<_>>().join("_").chars().take(48).collect()
            }
            _ => self.describe(&ty.unqualified()).replace(|c: char| !c.is_alphanumeric(), "_"),
        }
    }
}

/// The `T` of `const T *`.
fn pointed_to(ty: &ast::Type) -> Option<&ast::Name> {
    fn unqualified(ty: &ast::Type) -> &ast::Type {
        if let ast::Type::Qualified(inner, _) = ty { unqualified(inner) } else { ty }
    }
    let ast::Type::Pointer(pointee) = unqualified(ty) else { return None };
    if let ast::Type::Named(name) = unqualified(pointee) { Some(name) } else { None }
}

/// Whether `decltype` of this gives a declared type, whatever the value's category.
pub fn names_entity(operand: &ast::Expr) -> bool {
    matches!(operand.kind, ast::ExprKind::Name(_) | ast::ExprKind::Member { .. })
}

pub fn function_pointer<T>(at: At) -> Result<T> {
    refuse(
        at,
        "OpenCL has no function pointers",
        "pass the function as a template argument, or build the whole program with `kport cc`",
    )
}
