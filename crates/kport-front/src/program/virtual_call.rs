//! Virtual functions. An object holds its class's number where C++ keeps the pointer to its table.

use kport_ir::{BinaryOp, ExprKind, Scalar};

use super::*;
use crate::expressions::overload::same_parameters;
use crate::expressions::value::Value;
use crate::function::Instance;
use crate::names::scope::Wanted;

#[derive(Default)]
pub struct Classes {
    /// `__kp_dynamic`, once a class has needed it.
    root: Option<RecordId>,
    constructed: Vec<RecordId>,
    /// Those that C++ lays out otherwise, which is harmless while the host never sees one.
    unlike_host: HashSet<RecordId>,
    dispatchers: Vec<Dispatcher>,
    /// Calls with a qualified name, which are not dispatched.
    direct_calls: HashSet<At>,
}

struct Dispatcher {
    id: FunctionId,
    class: RecordId,
    /// `None` for the destructor.
    method: Option<Candidate>,
    cases: Vec<(Expr, Expr)>,
    /// How many of the constructed classes have been looked at.
    seen: usize,
}

impl Front<'_> {
    pub(crate) fn is_polymorphic(&mut self, class: RecordId) -> bool {
        self.program.is_whole && {
            let family = self.self_and_bases(class);
            self.program.classes.root.is_some_and(|root| root != class && family.contains(&root))
        }
    }

    /// Called once the written bases are known.
    pub(crate) fn add_dynamic_base(&mut self, record: RecordId, class: &ast::Class) {
        let is_virtual = |member: &ast::Declaration| matches!(member, ast::Declaration::Function(method) if method.attributes.is_virtual);
        let first_base = self.classes[record.index()].bases.first().map(|base| base.record);
        if self.is_polymorphic(record) {
            // C++ moves the first such base to the front.
            if !first_base.is_some_and(|base| self.is_polymorphic(base)) {
                self.program.classes.unlike_host.insert(record);
            }
        } else if self.program.is_whole
            && class.members.iter().flatten().any(is_virtual)
            && let Some(Entity::Type(root)) =
                self.find_in(ScopeId::ROOT, symbol("__kp_dynamic"), Wanted::Type, At::END).pop()
        {
            self.program.classes.root = root.record();
            self.classes[record.index()].bases.splice(
                ..0,
                root.record().map(|record| class::Base { record, field: None, access: ast::Access::Public }),
            );
        }
    }

    /// Whether the class may leave a base's padding empty, where C++ would use it.
    pub(crate) fn may_differ_from_host(&mut self, class: RecordId) -> bool {
        let may = self.program.is_whole;
        self.program.classes.unlike_host.extend(may.then_some(class));
        may
    }

    pub(super) fn require_host_layout(&mut self, ty: &Type, at: At) -> Result<()> {
        let (mut pending, mut seen) = (vec![ty.clone()], HashSet::new());
        let object = loop {
            let Some(part) = pending.pop() else { return Ok(()) };
            if let Some(pointee) = part.innermost_element().pointee() {
                pending.push(pointee.clone());
                continue;
            }
            let Some(record) = part.innermost_element().record().filter(|&record| seen.insert(record)) else {
                continue;
            };
            // A class that is only pointed to need not be one that device code can have.
            if self.complete(record, at).is_err() {
                continue;
            }
            if self.program.classes.unlike_host.contains(&record) {
                break part;
            }
            pending.extend(self.module[record].fields.iter().map(|field| field.ty.clone()));
        };
        let message = format!(
            "`{}` has another layout on the device, where only plain data can lie in the padding of a base",
            self.describe(&object)
        );
        refuse(at, message, "reorder the bases and members, or fill that padding with a member")
    }

    /// A size, and whatever a cast points to, may be the host's too.
    fn require_host_layout_in_bodies(&mut self) -> Result<()> {
        let mut uses = Vec::new();
        let target = |ty: &Type| ty.pointee().map(Type::unqualified);
        for function in self.module.functions.iter().filter(|function| !function.identity.builtin) {
            kport_ir::walk_exprs(function.statements(), &mut |expr| match &expr.kind {
                ExprKind::SizeOf(ty) if ty.pointee().is_none() => uses.push((ty.clone(), expr.at)),
                ExprKind::Cast { operand, implicit }
                    if target(&operand.ty) != target(&expr.ty)
                        && (operand.ty.pointee().is_some() || !implicit)
                        && !matches!(operand.kind, ExprKind::Call(id, _) if self.module[id].identity.builtin) =>
                {
                    uses.push((expr.ty.clone(), expr.at))
                }
                _ => {}
            });
        }

        uses.iter().try_for_each(|(ty, at)| self.require_host_layout(ty, *at))
    }

    fn class_number(&self, class: RecordId) -> Expr {
        self.target_number(&self.describe(&class.into()), self.module[class].identity.at)
    }

    /// The assignments that make `object`, which can be repeated, one of its own class.
    pub(crate) fn stamps(&mut self, object: &Expr) -> Vec<Expr> {
        let Some(class) = object.ty.record().filter(|&class| self.is_polymorphic(class)) else {
            return Vec::new();
        };
        if !self.program.classes.constructed.contains(&class) && !self.frame.unevaluated {
            self.program.classes.constructed.push(class);
        }
        let (mut pending, mut stamps) =
            (vec![Expr { ty: object.ty.unqualified(), ..object.clone() }], Vec::new());
        while let Some(part) = pending.pop() {
            let bases = part
                .ty
                .record()
                .iter()
                .flat_map(|record| &self.classes[record.index()].bases)
                .copied()
                .collect::<Vec<_>>();
            pending
                .extend(bases.iter().filter_map(|base| Some(part.clone().field(base.field?, &self.module))));
            if part.ty.record() == self.program.classes.root {
                stamps.push(part.field(0, &self.module).assign(self.class_number(class)));
            }
        }
        stamps
    }

    /// A new object, marked as one of its own class.
    pub(crate) fn stamped(&mut self, value: Expr) -> Expr {
        if !value.ty.record().is_some_and(|class| self.is_polymorphic(class)) {
            return value;
        }
        let object = self.temporary(&value.ty, value.at);
        sequence([vec![object.clone().assign(value)], self.stamps(&object)].concat(), object)
    }

    /// The function that `class` itself declares with the name and parameters of `method`.
    fn own_version(&mut self, class: RecordId, method: &Candidate) -> Option<Candidate> {
        let wanted = &method.callable.declaration;
        let mut namesakes = self.own_methods(class, &wanted.name.last().name, At::END).ok()?;
        namesakes.retain(|other| {
            other.head().is_empty() && other.declaration.signature.qualifiers == wanted.signature.qualifiers
        });
        namesakes.iter().find_map(|other| {
            let other = self
                .plain_candidate(other)
                .ok()
                .filter(|other| same_parameters(&other.parameters, &method.parameters))?;
            let is_conversion = other.callable.is_named(ast::CONVERSION);
            (!is_conversion || self.written_result_type(&other).ok() == self.written_result_type(method).ok())
                .then_some(other)
        })
    }

    pub(crate) fn note_direct_call(&mut self, name: &ast::Name, at: At) {
        self.program.classes.direct_calls.extend(name.is_qualified().then_some(at));
    }

    fn dispatcher(
        &mut self,
        class: RecordId,
        method: Option<&Candidate>,
        result: &Type,
        at: At,
    ) -> Result<FunctionId> {
        let key = |method: Option<&Candidate>| method.map(|method| method.callable.declaration.name.at);
        if let Some(known) = self
            .program
            .classes
            .dispatchers
            .iter()
            .find(|known| known.class == class && key(known.method.as_ref()) == key(method))
        {
            return Ok(known.id);
        }
        let receiver = method.map_or_else(
            || Type::from(class).pointer(),
            |method| self.receiver_type(&method.callable, class),
        );
        let parameters: Vec<_> = std::iter::once(receiver)
            .chain(method.iter().flat_map(|method| &method.parameters).map(|(ty, _)| ty.clone()))
            .collect();
        parameters
            .iter()
            .chain(Some(result).filter(|ty| !ty.is_void()))
            .try_for_each(|ty| self.require_complete(&ty.stored(), at))?;
        let name = method.map_or("destroy", |method| method.callable.declaration.name.last().name.as_str());
        let id = self.new_dispatcher(
            &name.replace(|c: char| !c.is_alphanumeric() && c != '_', ""),
            parameters,
            result,
            at,
        );
        self.program.classes.dispatchers.push(Dispatcher {
            id,
            class,
            method: method.cloned(),
            cases: Vec::new(),
            seen: 0,
        });
        Ok(id)
    }

    /// What a call of `method` runs, if that depends on the object's class.
    pub(crate) fn virtual_instance(
        &mut self,
        method: &Candidate,
        object: Option<&Value>,
        at: At,
    ) -> Result<Option<Instance>> {
        let is_known = object.is_none_or(|object| matches!(object.expr.kind, ExprKind::Local(_)))
            || method.callable.is_named(ast::DESTRUCTOR);
        let class = self
            .receiver_of(&method.callable)
            .filter(|_| !is_known && !self.frame.unevaluated && method.callable.head().is_empty());
        let Some(class) = class
            .filter(|&class| self.is_polymorphic(class) && !self.program.classes.direct_calls.contains(&at))
        else {
            return Ok(None);
        };
        let family = self.self_and_bases(class);
        if !family.into_iter().any(|base| {
            self.own_version(base, method).is_some_and(|own| own.callable.declaration.attributes.is_virtual)
        }) {
            return Ok(None);
        }
        let result = self.written_result_type(method)?;
        Ok(Some(Instance { id: Some(self.dispatcher(class, Some(method), &result, at)?), result }))
    }

    /// The call of a virtual destructor, which gives the address of the whole object.
    pub(super) fn virtual_destruction(&mut self, address: &Expr) -> Result<Option<Expr>> {
        let Some(class) =
            address.ty.pointee().and_then(Type::record).filter(|&class| self.is_polymorphic(class))
        else {
            return Ok(None);
        };
        let destructors = self
            .self_and_bases(class)
            .into_iter()
            .flat_map(|base| self.own_methods(base, ast::DESTRUCTOR, At::END))
            .flatten();
        if !destructors.into_iter().any(|destructor| destructor.declaration.attributes.is_virtual) {
            return Ok(None);
        }
        let id = self.dispatcher(class, None, &Type::void().pointer(), address.at)?;
        Ok(Some(self.call_of(id, vec![address.clone().cast(Type::from(class).pointer())], address.at)))
    }

    /// The call that the dispatcher at `index` makes for an object of class `whole`.
    fn virtual_case(&mut self, index: usize, whole: RecordId) -> Result<Option<Expr>> {
        let dispatcher = &self.program.classes.dispatchers[index];
        let (id, class, method) = (dispatcher.id, dispatcher.class, dispatcher.method.clone());
        let (mut arguments, at) = (self.arguments_of(id), self.module[id].identity.at);
        let Some(path) = self.path_to_base(whole, class) else { return Ok(None) };
        if self.self_and_bases(whole).iter().filter(|&&base| base == class).count() > 1 {
            let message = format!(
                "`{}` derives from `{}` twice",
                self.describe(&whole.into()),
                self.describe(&class.into())
            );
            return refuse(at, message, "derive from it once, and keep the other part as a member");
        }
        let Some(method) = method else {
            let arguments = vec![arguments.remove(0), Expr::zero(&Type::from(whole).pointer(), at)];
            return self.call_builtin("__kp_destroy_as", arguments, at).map(|call| Some(call.expr));
        };
        let mut lineage = std::iter::once(whole).chain(path.iter().map(|base| base.record));
        let Some((owner, overrider)) =
            lineage.find_map(|owner| Some((owner, self.own_version(owner, &method)?)))
        else {
            return Ok(None);
        };
        let definition = self.definition(&overrider)?.callable;
        if !definition.has_body() || !definition.runs_on_device() && !overrider.callable.runs_on_device() {
            return Ok(None);
        }
        let Some(target) = self.instance(&overrider, at)?.id else { return Ok(None) };
        let offset = self.offset_of_base(owner, class, at)?.unwrap_or(0);
        if offset > 0 {
            let bytes = arguments[0].take().cast(Type::from(Scalar::Char).pointer());
            arguments[0] = bytes.binary(BinaryOp::Subtract, Expr::integer(offset, Scalar::Int, at));
        }
        arguments[0] = arguments[0].take().cast(self.receiver_type(&overrider.callable, owner));
        let (call, result) = (self.call_of(target, arguments, at), self.module[id].result.clone());
        let covariant = call.ty.pointee().and_then(Type::record).zip(result.pointee().and_then(Type::record));
        if covariant
            .map(|(derived, base)| self.offset_of_base(derived, base, at))
            .transpose()?
            .flatten()
            .is_some_and(|offset| offset > 0)
        {
            return refuse(
                overrider.callable.declaration.name.at,
                "this override returns a class whose base is not its first",
                "return a pointer to the base",
            );
        }
        Ok(Some(if call.ty.kind == result.kind { call } else { call.cast(result) }))
    }

    /// An override may construct other classes, and make other virtual calls.
    pub(super) fn finish_virtual_calls(&mut self) -> Result<()> {
        loop {
            let classes = &mut self.program.classes;
            let Some(index) =
                classes.dispatchers.iter().position(|dispatcher| dispatcher.seen < classes.constructed.len())
            else {
                break;
            };
            let whole = classes.constructed[classes.dispatchers[index].seen];
            classes.dispatchers[index].seen += 1;
            let call = self.detached(ScopeId::ROOT, At::END, |front| front.virtual_case(index, whole))?;
            let number = self.class_number(whole);
            self.program.classes.dispatchers[index].cases.extend(call.map(|call| (number, call)));
        }
        // Before the dispatchers have bodies, since those cast only objects that the device has marked as its own.
        self.require_host_layout_in_bodies()?;
        for Dispatcher { id, cases, .. } in std::mem::take(&mut self.program.classes.dispatchers) {
            let object = Value::lvalue(self.arguments_of(id).swap_remove(0).dereferenced());
            let root =
                self.base_part(object, &self.program.classes.root.map_or_else(Type::void, Type::from))?;
            self.define_dispatcher(id, root.expr.field(0, &self.module), cases)?;
        }
        Ok(())
    }
}
