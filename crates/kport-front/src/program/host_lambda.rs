//! The device's side of an extended lambda: a closure that host code builds, with a body that runs here.
//!
//! The host compiler has described the closure as `__kp_lambda<index, identity, runs on host, class, meanings…>`, with
//! one meaning for each name of `HostLambda::names` (kport-cc's `host/lambda.rs` says how). So the host function around
//! the lambda is never read, but for its `using` declarations and its local types.

use kport_ir::{ExprKind, Field, Kind, Scalar};
use kport_syntax::parse::{self, Meaning};

use super::*;
use crate::classes::lambda::Captured;
use crate::expressions::value::Value;
use crate::statements::local::{LocalVariable, NO_FRAME};
use crate::templates::template::{argument_entity, bare_name};
use ast::{Declaration, TemplateArgument};

pub const NAME: &str = "__kp_lambda";

#[derive(Clone, Debug)]
pub struct HostLambda {
    /// Its place among the file's extended lambdas, and how many the host sees.
    pub ordinal: usize,
    pub count: usize,
    /// Its file and line.
    pub place: String,
    /// The names that it takes from the function around it.
    pub names: Vec<LambdaName>,
    /// All the names of that function, which hide others.
    pub hidden: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct LambdaName {
    pub name: String,
    pub used: NameUse,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameUse {
    /// The closure's next member.
    Captured,
    /// A variable of which only the type is used, or the value if it is a constant.
    Variable,
    Type,
    Value,
    Template,
}

#[derive(Default)]
pub struct Lambdas {
    pub described: Vec<HostLambda>,
    pub declarations: Vec<Declaration>,
    pub names: Rc<parse::NameScope>,
    closures: HashMap<(usize, i128), RecordId>,
    pub runs_on_host: HashMap<RecordId, bool>,
}

impl Front<'_> {
    pub(crate) fn host_lambda(&mut self, arguments: &[TemplateArgument], at: At) -> Result<Entity> {
        let [index, identity, runs_on_host, class, meanings @ ..] = arguments else {
            return fail(at, "expected the description of a lambda");
        };
        let key = (self.described_integer(index, at)? as usize, self.described_integer(identity, at)?);
        if let Some(&known) = self.program.lambdas.closures.get(&key) {
            return Ok(Entity::Type(known.into()));
        }
        let described = self.program.lambdas.described.get(key.0).cloned();
        let described = described.ok_or_else(|| Diagnostic::new(at, "host code has no such lambda"))?;
        let open = self.find_lambda(&described)?;
        let record = self
            .defining(ScopeId::ROOT, open, |front| front.closure_of_host(&described, open, class, meanings))
            .map_err(|error| error.note(open, "in this lambda"))?;
        let runs_on_host = self.described_integer(runs_on_host, at)? != 0;
        self.program.lambdas.closures.insert(key, record);
        self.program.lambdas.runs_on_host.insert(record, runs_on_host);
        Ok(Entity::Type(record.into()))
    }

    fn described_integer(&mut self, argument: &TemplateArgument, at: At) -> Result<i128> {
        match self.template_argument(argument, at)? {
            Argument::Integer(value, _) => Ok(value),
            _ => fail(at, "expected an integer"),
        }
    }

    /// The position of its `[`. If `__CUDA_ARCH__` adds or removes lambdas, only its line can tell.
    fn find_lambda(&self, described: &HostLambda) -> Result<At> {
        let tokens = &self.unit.tokens;
        let marks_lambda = |&close: &usize| {
            tokens[close].is("]")
                && (tokens[close + 1].is("__device__") || tokens[close + 1].is("__host__"))
                && !self.unit.is_builtin(At(close as u32))
        };
        let opening = |close: usize| {
            let mut depth = 0;
            let open = (0..=close).rfind(|&at| {
                depth += i32::from(tokens[at].is("]")) - i32::from(tokens[at].is("["));
                depth == 0
            })?;
            (!tokens[open + 1].is("[")).then_some(At(open as u32))
        };
        let mut all: Vec<_> = (0..tokens.len() - 1).filter(marks_lambda).filter_map(opening).collect();
        if all.len() == described.count {
            return Ok(all[described.ordinal]);
        }
        let without_folder = |place: &str| place.rsplit('/').next().map(str::to_owned);
        all.retain(|&open| without_folder(&self.file_and_line(open)) == without_folder(&described.place));
        let [only] = all[..] else {
            let message = format!("{}: device code does not see the same lambdas here", described.place);
            return Err(Diagnostic::new(kport_syntax::Origin::Nowhere, message)
                .help("an extended lambda must not depend on __CUDA_ARCH__, or stand in a system header"));
        };
        Ok(only)
    }

    fn closure_of_host(
        &mut self,
        described: &HostLambda,
        open: At,
        class: &TemplateArgument,
        meanings: &[TemplateArgument],
    ) -> Result<RecordId> {
        let (mut path, declarations) = (Vec::new(), &self.program.lambdas.declarations);
        let function = function_around(declarations, open, &mut path);
        let outer = self.scope_around_lambda(&path, function.as_deref(), class, open)?;
        let body = function.as_ref().and_then(|function| match &function.definition {
            ast::Definition::Body(body) => Some(body),
            _ => None,
        });
        let known: Vec<_> =
            described.names.iter().map(|name| (symbol(&name.name), meaning(name.used))).collect();
        let (local, lambda) = parse::host_lambda(self.unit, &self.program.lambdas.names, body, open, &known)?;

        let (parameters, block) = (self.new_scope(ScopeKind::Template, outer), ScopeKind::Block);
        let own = self.new_scope(block, parameters);
        let (mut fields, mut captures) = (Vec::new(), Vec::new());
        for (LambdaName { name, used }, meaning) in described.names.iter().zip(meanings) {
            let word = symbol(name);
            if !matches!(used, NameUse::Captured | NameUse::Variable) {
                let entity = self.described_entity(meaning, open);
                self.bind(parameters, word, At(0), entity);
                continue;
            }
            let variable = self
                .described_variable(meaning, open)
                .map_err(|error| error.note(open, format!("`{name}` is used by this lambda")))?;
            if *used == NameUse::Captured {
                let ty = variable.object.ty().unqualified();
                self.require_complete(&ty, open)?;
                self.require_host_layout(&ty, open)?;
                let (is_this, by_reference) = (word == "this", word == "this" && ty.pointee().is_some());
                captures.push(Captured { variable: (!is_this).then(|| variable.clone()), by_reference });
                fields.push(Field::new(if is_this { symbol("self") } else { word }, ty));
            }
            self.bind(own, word, At(0), Entity::Local(variable));
        }
        for name in
            described.hidden.iter().filter(|name| known.iter().all(|(word, _)| *word != name.as_str()))
        {
            let error = Diagnostic::refusal(
                open,
                format!("this lambda uses `{name}` in device code alone"),
                "name it outside the `#if` on __CUDA_ARCH__ too",
            );
            self.bind(parameters, symbol(name), At(0), Entity::Failed(error.into()));
        }
        self.in_scope(own, |front| {
            local.iter().try_for_each(|declaration| front.declare(declaration))?;
            front.frame.name = function.map_or_else(|| symbol("host"), |function| function.name.last().name);
            front.lambda_class(&lambda, fields, captures, open)
        })
    }

    /// The scope of the host function's class, or else of its namespace.
    fn scope_around_lambda(
        &mut self,
        namespaces: &[Symbol],
        function: Option<&ast::Function>,
        class: &TemplateArgument,
        at: At,
    ) -> Result<ScopeId> {
        let scope = namespaces.iter().fold(ScopeId::ROOT, |outer, &name| {
            match self.own_entries(outer, name).first() {
                Some((_, Entity::Namespace(inner))) => *inner,
                _ => outer,
            }
        });
        if let Argument::Type(Type { kind: Kind::Record(class), .. }) = self.template_argument(class, at)? {
            return self.class_scope(class, at);
        }
        let named =
            function.map(|function| self.in_scope(scope, |front| front.qualifier_scope(&function.name)));
        Ok(named.transpose()?.flatten().unwrap_or(scope))
    }

    /// A type that only the host knows is no error until the lambda uses it.
    fn described_entity(&mut self, meaning: &TemplateArgument, at: At) -> Entity {
        let pack = parts_of(meaning, "__kp_pack");
        let argument = match pack {
            Some(elements) => self.template_arguments(elements, at).map(Argument::Pack),
            None => self.template_argument(meaning, at),
        };
        argument.map_or_else(|error| Entity::Failed(error.into()), |argument| argument_entity(&argument, at))
    }

    /// From `__kp_variable<type, is constant, bits>`.
    fn described_variable(&mut self, meaning: &TemplateArgument, at: At) -> Result<Rc<LocalVariable>> {
        let parts = self.template_arguments(parts_of(meaning, "__kp_variable").unwrap_or_default(), at)?;
        let [Argument::Type(declared), Argument::Integer(is_constant, _), Argument::Integer(bits, _)] =
            &parts[..]
        else {
            return fail(at, "expected the description of a variable");
        };
        let ty = declared.without_reference().clone();
        let constant = ty.scalar().filter(|_| *is_constant != 0).map(|scalar| match scalar {
            Scalar::Float | Scalar::Double => ExprKind::Float(f64::from_bits(*bits as u64), None),
            _ => ExprKind::Integer(scalar.wrap(*bits), None),
        });
        Ok(Rc::new(LocalVariable {
            owner: NO_FRAME,
            constant: constant.map(|kind| Expr::new(kind, ty.unqualified(), at)),
            object: Value::lvalue(Expr::new(ExprKind::Null, ty, at)),
            declared: declared.clone(),
        }))
    }
}

fn meaning(used: NameUse) -> Meaning {
    match used {
        NameUse::Type | NameUse::Template => Meaning::of_type(used == NameUse::Template),
        _ => Meaning::of_value(false),
    }
}

/// The arguments of `wrapper<…>`.
fn parts_of<'a>(argument: &'a TemplateArgument, wrapper: &str) -> Option<&'a [TemplateArgument]> {
    bare_name(argument).map(ast::Name::last).filter(|last| last.name == wrapper)?.arguments.as_deref()
}

/// The function whose definition holds `at`. `namespaces` receives those around it.
fn function_around(
    declarations: &[Declaration],
    at: At,
    namespaces: &mut Vec<Symbol>,
) -> Option<Rc<ast::Function>> {
    let start_of = |declaration: &Declaration| match declaration {
        Declaration::Namespace { at, .. } => *at,
        Declaration::Class(class) => class.start,
        Declaration::Function(function) => function.start,
        Declaration::Variable(variable) => variable.start,
        Declaration::Unparsed(unparsed) => unparsed.tokens.start,
        _ => At::END,
    };
    match declarations.iter().rfind(|declaration| start_of(declaration) <= at)? {
        Declaration::Namespace { name, members, .. } => {
            namespaces.push(*name);
            function_around(members, at, namespaces)
        }
        Declaration::Class(class) => function_around(class.members.as_ref()?, at, namespaces),
        Declaration::Function(function) => Some(function.clone()),
        _ => None,
    }
}
