//! Decides which kernels a file has, and lowers each.

use kport_ir::Kernel;
use kport_syntax::parse::Parsed;

use crate::expressions::overload::Candidate;
use crate::names::scope::ScopeKind;
use crate::*;

pub struct Lowered {
    pub module: Module,
    pub kernels: Vec<FunctionId>,
    pub helpers: kport_ir::Helpers,
    pub failures: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub macro_constants: HashMap<MacroId, ConstantId>,
}

/// Lowers the kernels named in `only`, or all of them if it is empty.
pub fn lower(unit: &Unit, parsed: &Parsed, only: &[String]) -> Result<Lowered> {
    let mut front = Front::new(unit);
    parsed.declarations.iter().try_for_each(|declaration| front.declare(declaration))?;
    let mut failures: Vec<_> = front
        .unparsed
        .iter()
        .filter(|unparsed| unparsed.has_kernel)
        .map(|unparsed| (*unparsed.error).clone())
        .collect();
    let (mut kernels, mut seen) = (Vec::new(), HashSet::new());
    let requested = parsed
        .requested
        .iter()
        .map(|name| front.requested_kernel(name))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let mut candidates = front.kernel_candidates(&requested, &mut failures);
    // A caller that selects kernels and names an instance means that instance alone.
    let is_named = |found: &Candidate| {
        requested.iter().any(|named| named.callable.is_named(&found.callable.declaration.name.last().name))
    };
    candidates.retain(|found| only.is_empty() || !is_named(found));
    candidates.extend(requested.iter().cloned());
    candidates.sort_by_key(|candidate| candidate.callable.declaration.start);
    for candidate in candidates {
        let names = [
            candidate.callable.declaration.name.last().name.to_string(),
            front.display_name(&candidate),
            front.qualified_name(&candidate),
        ];
        if !only.is_empty()
            && !names
                .iter()
                .any(|name| only.iter().any(|wanted| wanted.replace(' ', "") == name.replace(' ', "")))
        {
            continue;
        }
        match front.kernel(&candidate) {
            Ok(id) => kernels.extend(seen.insert(id).then_some(id)),
            Err(error) if candidate.arguments.is_empty() && error.notes.is_empty() => failures.push(*error),
            Err(error) => failures.push(
                *error.note(candidate.callable.declaration.name.at, format!("in the kernel `{}`", names[1])),
            ),
        }
    }
    let helpers = front.helpers()?;
    front.keep_lent_tails()?;
    front.build_objects_in_place()?;
    front.find_tables();
    Ok(Lowered {
        module: front.module,
        kernels,
        helpers,
        failures,
        warnings: front.warnings,
        macro_constants: front.macro_constants,
    })
}

impl Front<'_> {
    fn kernel_candidates(
        &mut self,
        requested: &[Candidate],
        failures: &mut Vec<Diagnostic>,
    ) -> Vec<Candidate> {
        let mut found = Vec::new();
        let (kernels, others): (Vec<_>, Vec<_>) =
            self.functions.clone().into_iter().partition(|function| function.declaration.attributes.kernel);
        let (templates, plain): (Vec<_>, Vec<_>) =
            kernels.into_iter().filter(Callable::has_body).partition(|kernel| !kernel.head().is_empty());
        for kernel in plain {
            let candidate = match kernel.is_specialization() {
                true => self.declared_instance(&kernel),
                false => self.plain_candidate(&kernel).map(Some),
            };
            candidate.map_or_else(|error| failures.push(*error), |candidate| found.extend(candidate));
        }
        if templates.is_empty() {
            return found;
        }
        for written in self
            .instantiations
            .clone()
            .iter()
            .chain(others.iter().filter(|function| function.is_specialization()))
        {
            match self.declared_instance(written) {
                Ok(Some(instance)) if instance.callable.declaration.attributes.kernel => found.push(instance),
                Ok(Some(instance)) => self.scan_host_function(&instance),
                Err(error) if written.declaration.attributes.kernel => failures.push(*error),
                _ => {}
            }
        }
        others
            .iter()
            .filter(|function| function.declaration.templates.is_empty())
            .for_each(|function| self.scan_plain_function(function));
        self.scan_classes();
        found.extend(
            std::mem::take(&mut self.launches.kernels)
                .into_iter()
                .filter(|kernel| !kernel.arguments.is_empty()),
        );
        for template in templates {
            let name = &template.declaration.name;
            if !found.iter().chain(requested).any(|kernel| kernel.callable.is_named(&name.last().name)) {
                let warning = Diagnostic::new(
                    name.at,
                    format!("the kernel template `{name}` is never instantiated, so it is left out"),
                );
                self.warn(*warning.help(format!("name an instance with --instantiate '{name}<…>'")));
            }
        }
        found
    }

    pub(crate) fn plain_candidate(&mut self, kernel: &Callable) -> Result<Candidate> {
        let named = self.detached(kernel.scope, kernel.declaration.start, |front| {
            front.qualifier_scope(&kernel.declaration.name)
        })?;
        let callable = Callable { scope: named.unwrap_or(kernel.scope), ..kernel.clone() };
        let parameters = self.parameter_types(&callable, callable.scope)?;
        Ok(Candidate {
            scope: callable.scope,
            callable,
            arguments: Vec::new(),
            parameters,
            costs: Vec::new(),
            doubt: None,
        })
    }

    fn requested_kernel(&mut self, request: &ast::Expr) -> Result<Vec<Candidate>> {
        let usage =
            "write it as in a launch, with every template argument: --instantiate 'reduce<float, 256>'";
        let ast::ExprKind::Name(name) = &request.kind else {
            return refuse(request.at, "expected the name of a kernel", usage);
        };
        let named = match self.resolve(name, scope::Wanted::Anything)? {
            Entity::Overloads(overloads) => self.named_kernels(&overloads)?,
            _ => Vec::new(),
        };
        if named.is_empty() {
            refuse(request.at, format!("no kernel `{name}` takes these template arguments"), usage)
        } else {
            Ok(named)
        }
    }

    pub(crate) fn qualified_name(&self, candidate: &Candidate) -> String {
        let namespaces =
            self.enclosing(candidate.callable.scope).filter_map(|scope| match self.scope_data(scope).kind {
                ScopeKind::Namespace(name) if !name.is_empty() => Some(name),
                _ => None,
            });
        namespaces.fold(self.display_name(candidate), |inner, namespace| format!("{namespace}::{inner}"))
    }

    pub(crate) fn kernel(&mut self, candidate: &Candidate) -> Result<FunctionId> {
        let declaration = &candidate.callable.declaration;
        let at = declaration.name.at;
        if let Some((_, index)) =
            candidate.parameters.iter().find(|(ty, _)| ty.is_reference() && !self.program.is_whole)
        {
            return refuse(
                declaration.signature.parameters[*index].at,
                "a kernel cannot take a reference",
                "pass a pointer",
            );
        }
        let id =
            self.instance(candidate, at)?.id.ok_or_else(|| Diagnostic::new(at, "this kernel has no body"))?;
        // The bound is only advice, so a macro in it is not pinned.
        let [max_threads, min_blocks] = [0, 1].map(|index| {
            let bound = declaration.attributes.launch_bounds.get(index)?;
            Some(self.detached(candidate.scope, at, |front| front.symbolic_integer(bound)))
        });
        let max_threads = max_threads.transpose()?.and_then(|(value, _)| u64::try_from(value).ok());
        let min_blocks = min_blocks.and_then(|bound| u64::try_from(bound.ok()?.0).ok());
        let namesakes = self.own_entries(candidate.callable.scope, declaration.name.last().name);
        let c_linkage = namesakes.iter().any(
            |(_, entity)| matches!(entity, Entity::Function(other) if other.declaration.attributes.c_linkage),
        );
        self.module[id].kernel = Some(Kernel {
            source_name: self.qualified_name(candidate),
            c_linkage,
            max_threads,
            min_blocks,
            ..Kernel::default()
        });
        Ok(id)
    }

    pub(crate) fn helpers(&mut self) -> Result<kport_ir::Helpers> {
        Ok(kport_ir::Helpers(kport_ir::HELPERS.iter().map(|name| self.helper(name)).collect::<Result<_>>()?))
    }

    pub(crate) fn helper(&mut self, name: &str) -> Result<FunctionId> {
        let entries: Vec<_> =
            self.own_entries(ScopeId::ROOT, name.into()).iter().map(|(_, entity)| entity.clone()).collect();
        let callable = scope::functions_among(&entries).pop().expect("the prelude defines every helper");
        let candidate = self.plain_candidate(&callable)?;
        Ok(self.instance(&candidate, At::END)?.id.expect("helpers are built outside unevaluated operands"))
    }
}
