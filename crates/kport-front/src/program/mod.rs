//! Lowers what a whole program asks for, with the parts of C++ that only its runtime can support.

mod addresses;
mod children;
mod crossing;
mod dispatch;
mod function_pointer;
mod heap;
mod host_lambda;
mod linkage;
mod virtual_call;

use kport_syntax::parse::Parsed;

pub(crate) use host_lambda::NAME as LAMBDA;
pub use host_lambda::{HostLambda, LambdaName, NameUse};
pub(crate) use {addresses::holds_address, linkage::global_of};

use super::kernel::Lowered;
use super::*;
use crate::expressions::overload::Candidate;
use crate::names::scope::ScopeKind;

/// A kernel or a device variable: the `ordinal`th of its kind with this unqualified name in the file.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub ordinal: usize,
}

#[derive(Clone, Debug)]
pub struct KernelRequest {
    pub definition: Definition,
    /// For a template: its arguments, with commas between.
    pub arguments: Option<String>,
}

/// What the host code of one file needs from its device code.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub kernels: Vec<KernelRequest>,
    /// Those that host code names.
    pub variables: Vec<Definition>,
    /// The instances of variable templates that it names, which follow the others.
    pub variable_instances: Vec<KernelRequest>,
    pub lambdas: Vec<HostLambda>,
    /// Whether variables may be defined in other files, as under `-rdc`.
    pub relocatable: bool,
    /// Whether a kernel that cannot be translated is left out, with a warning.
    pub keeps_going: bool,
}

impl Wanted {
    /// The text after the file, which has the template arguments parsed.
    pub fn epilogue(&self) -> String {
        let instances =
            self.kernels.iter().chain(&self.variable_instances).filter_map(|it| it.arguments.as_ref());
        instances.map(|arguments| format!("__kp_instance<{arguments} >;\n")).collect()
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        let instances = self.variable_instances.iter().map(|instance| &instance.definition);
        self.variables.iter().chain(instances).map(|definition| definition.name.as_str())
    }
}

pub struct LoweredProgram {
    pub lowered: Lowered,
    /// What each requested variable stands for.
    pub variables: Vec<Expr>,
    pub too_deep: FunctionId,
    pub stop: FunctionId,
    pub linkage: kport_ir::link::Linkage,
    /// The indices of the requested kernels that were left out.
    pub left_out: Vec<usize>,
    pub layouts: crate::crossing::Layouts,
}

#[derive(Default)]
pub struct State {
    /// False when a lone OpenCL file is made.
    pub is_whole: bool,
    relocatable: bool,
    named_by_host: HashSet<Symbol>,
    signatures: Vec<function_pointer::Signature>,
    classes: virtual_call::Classes,
    described: crossing::Described,
    /// The kernels that device code launches, each with its number.
    children: Vec<(u64, Candidate)>,
    linkage: kport_ir::link::Linkage,
    pub(crate) addresses: addresses::Addresses,
    pub(crate) lambdas: host_lambda::Lambdas,
}

pub fn lower(
    unit: &Unit,
    parsed: &Parsed,
    request: &Wanted,
) -> std::result::Result<LoweredProgram, Vec<Diagnostic>> {
    let mut front = Front::new(unit);
    let named_by_host = request.variable_names().map(symbol).collect();
    front.program =
        State { is_whole: true, relocatable: request.relocatable, named_by_host, ..State::default() };
    if !request.lambdas.is_empty() {
        let lambdas = &mut front.program.lambdas;
        (lambdas.described, lambdas.declarations) = (request.lambdas.clone(), parsed.declarations.clone());
        lambdas.names = parsed.names.clone();
    }
    parsed
        .declarations
        .iter()
        .try_for_each(|declaration| front.declare(declaration))
        .map_err(|error| vec![*error])?;
    // One that was not read would shift the others' ordinals.
    let unread = front.unparsed.iter().filter(|unparsed| unparsed.has_kernel);
    let mut failures: Vec<_> = unread.map(|unparsed| (*unparsed.error).clone()).collect();
    if !failures.is_empty() {
        return Err(failures);
    }
    let mut instances = parsed.requested.iter();
    let (mut kernels, mut left_out) = (Vec::new(), Vec::new());
    for (index, kernel) in request.kernels.iter().enumerate() {
        let instance = kernel.arguments.as_ref().and_then(|_| instances.next());
        match front.program_kernel(kernel, instance) {
            Ok(id) => kernels.push(id),
            Err(error) if request.keeps_going => {
                front.program.described.layouts.kernels.truncate(kernels.len());
                front.warn(*error);
                left_out.push(index);
            }
            Err(error) => failures.push(*error),
        }
    }
    let plain = request.variables.iter().map(|variable| (variable, None));
    let of_templates =
        request.variable_instances.iter().map(|variable| &variable.definition).zip(instances.map(Some));
    let variables = plain
        .chain(of_templates)
        .filter_map(|(variable, instance)| {
            front.program_variable(variable, instance).map_err(|error| failures.push(*error)).ok()
        })
        .collect();
    if request.relocatable {
        front.export_functions();
    }
    let mut finish = || -> Result<_> {
        front.add_children(&mut kernels)?;
        front.finish_virtual_calls()?;
        front.finish_function_pointers()?;

        front.start_addresses_in(&kernels);
        front.keep_lent_tails()?;
        front.build_objects_in_place()?;
        let helpers = front.helpers()?;
        Ok((helpers, front.helper("__kp_too_deep")?, front.helper("__kp_stop")?))
    };
    match finish() {
        Ok((helpers, too_deep, stop)) if failures.is_empty() => {
            front.find_tables();
            front.describe_casts();
            let linkage = front.finish_linkage();
            let Front { module, warnings, macro_constants, program, .. } = front;
            let lowered = Lowered { module, kernels, helpers, failures, warnings, macro_constants };
            Ok(LoweredProgram {
                linkage,
                left_out,
                lowered,
                variables,
                too_deep,
                stop,
                layouts: program.described.layouts,
            })
        }
        finished => Err(failures.into_iter().chain(finished.err().map(|error| *error)).collect()),
    }
}

fn missing(definition: &Definition) -> Box<Diagnostic> {
    Diagnostic::new(
        kport_syntax::Origin::Nowhere,
        format!("the host compiler sees a definition of `{}` that device code lacks", definition.name),
    )
    .help("it must not depend on __CUDA_ARCH__, or stand in a system header")
}

fn is_texture_reference(variable: &ast::Variable) -> bool {
    matches!(variable.ty.innermost(), ast::Type::Named(name) if name.last().arguments.is_some() && matches!(name.last().name.as_str(), "texture" | "surface"))
}

impl Front<'_> {
    fn program_kernel(
        &mut self,
        request: &KernelRequest,
        instance: Option<&ast::Expr>,
    ) -> Result<FunctionId> {
        let definition = &request.definition;
        let mut namesakes = self.functions.iter().filter(|function| {
            function.declaration.attributes.kernel
                && function.has_body()
                && function.is_named(&definition.name)
        });
        let kernel = namesakes.nth(definition.ordinal).cloned().ok_or_else(|| missing(definition))?;
        let at = kernel.declaration.name.at;
        let spelled = format!(
            "{}{}",
            definition.name,
            request.arguments.as_ref().map_or_else(String::new, |list| format!("<{list}>"))
        );
        let lowered = self.program_candidate(&kernel, instance).and_then(|candidate| {
            let mut crossings = Vec::new();
            for (ty, index) in &candidate.parameters {
                let parameter = &kernel.declaration.signature.parameters[*index];
                self.require_host_layout(ty, parameter.at)?;
                let name = parameter
                    .name
                    .map_or_else(|| format!("parameter {}", index + 1), |name| name.to_string());
                crossings.push(self.crossing(name, ty, parameter.at));
            }
            self.program.described.layouts.kernels.push(crossings);
            self.kernel(&candidate)
        });
        lowered.map_err(|error| {
            if instance.is_some() || !error.notes.is_empty() {
                error.note(at, format!("in the kernel `{spelled}`"))
            } else {
                error
            }
        })
    }

    fn program_candidate(&mut self, kernel: &Callable, instance: Option<&ast::Expr>) -> Result<Candidate> {
        let at = kernel.declaration.name.at;
        let unmatched = || {
            Diagnostic::new(at, "these template arguments do not fit the kernel in device code")
                .help("pass types that device code can name")
        };
        let Some(instance) = instance else {
            return match kernel.is_specialization() {
                true => self.declared_instance(kernel)?.ok_or_else(unmatched),
                false => self.plain_candidate(kernel),
            };
        };
        let ast::ExprKind::Name(name) = &instance.kind else { return Err(unmatched()) };
        let arguments =
            self.template_arguments(name.last().arguments.as_deref().unwrap_or_default(), name.at)?;
        let home =
            self.detached(kernel.scope, at, |front| front.qualifier_scope(&kernel.declaration.name))?;
        let callable = Callable { scope: home.unwrap_or(kernel.scope), ..kernel.clone() };
        let (scope, arguments) =
            self.bind_written_arguments(callable.head(), callable.scope, arguments, at)?;
        Ok(Candidate {
            parameters: self.parameter_types(&callable, scope)?,
            callable,
            arguments,
            scope,
            costs: Vec::new(),
            doubt: None,
        })
    }

    fn program_variable(&mut self, definition: &Definition, instance: Option<&ast::Expr>) -> Result<Expr> {
        let namespaces = self.scopes.iter().filter(|scope| matches!(scope.kind, ScopeKind::Namespace(_)));
        let entries = namespaces.filter_map(|scope| scope.entries.get(&symbol(&definition.name))).flatten();
        let mut found: Vec<_> = entries
            .filter_map(|(_, entity)| {
                if let Entity::Variable(variable, scope) = entity {
                    Some((variable.clone(), *scope))
                } else {
                    None
                }
            })
            .filter(|(variable, _)| {
                let attributes = &variable.attributes;
                let is_symbol = (attributes.device || attributes.constant) && !attributes.shared
                    || is_texture_reference(variable);
                is_symbol
                    && variable.templates.is_empty() == instance.is_none()
                    && variable.name.last().arguments.is_none()
                    && (!attributes.is_extern || variable.initializer.is_some())
            })
            .collect();
        found.sort_by_key(|(variable, _)| variable.name.at);
        let Some((variable, scope)) = found.get(definition.ordinal) else {
            let names_it = |unparsed: &&Rc<ast::Unparsed>| {
                unparsed.tokens.tokens(self.unit).iter().any(|token| token.is(&definition.name))
            };
            return Err(self
                .unparsed
                .iter()
                .find(names_it)
                .map_or_else(|| missing(definition), |unparsed| unparsed.error.clone()));
        };
        let arguments = match instance.map(|instance| &instance.kind) {
            Some(ast::ExprKind::Name(name)) => {
                Some(self.template_arguments(name.last().arguments.as_deref().unwrap_or_default(), name.at)?)
            }
            _ => None,
        };
        let entity = self.static_variable(variable, *scope, arguments, variable.name.at)?;
        let value = self.entity_value(entity, &variable.name)?.expr;
        self.require_host_layout(&value.ty, variable.name.at)?;
        let crossing = self.crossing(definition.name.clone(), &value.ty, variable.name.at);
        self.program.described.layouts.variables.push(crossing);
        Ok(value)
    }

    /// Whether the runtime gives this variable its contents, so that it must be passed to kernels.
    pub(super) fn is_set_by_runtime(&self, variable: &ast::Variable) -> bool {
        let attributes = &variable.attributes;
        let is_named = self.program.named_by_host.contains(&variable.name.last().name);
        is_named
            && !attributes.is_constexpr
            && (attributes.device || attributes.constant || is_texture_reference(variable))
    }

    pub(super) fn is_named_by_program(&self, name: Symbol) -> bool {
        self.program.named_by_host.contains(&name)
    }

    /// Whether another file gives this variable its contents.
    pub(super) fn is_defined_elsewhere(&self, variable: &ast::Variable) -> bool {
        self.program.relocatable && variable.attributes.is_extern && variable.initializer.is_none()
    }
}
