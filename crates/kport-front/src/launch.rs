//! Searches host code for the launches that say which instances of a kernel template are wanted.
//!
//! Host code is only ever looked at for types. Whatever cannot be understood is passed over.

use crate::expressions::overload::Candidate;
use crate::expressions::value::{Operand, Value};
use crate::names::scope::Wanted;
use crate::*;
use ast::StatementKind as Written;

#[derive(Default)]
pub struct Launches {
    pub kernels: Vec<Candidate>,
    /// Host classes whose methods may launch.
    pub classes: Vec<(ast::Name, ScopeId)>,
    scanned: HashSet<DeclarationKey>,
}

pub fn dynamic_parallelism<T>(at: At) -> Result<T> {
    refuse(
        at,
        "a kernel cannot launch another in OpenCL 1.2 (dynamic parallelism)",
        "launch it from the host, or build the whole program with `kport cc`",
    )
}

impl Front<'_> {
    pub(crate) fn launch(&mut self, launch: &ast::Launch, at: At) -> Result<Value> {
        if !self.frame.on_host {
            return if self.program.is_whole {
                self.launch_child(launch, at)
            } else {
                dynamic_parallelism(at)
            };
        }
        let ast::Launch { kernel, arguments, .. } = launch;
        let found = self.value(kernel).and_then(|kernel| {
            let overloads =
                kernel.ty().record().and_then(|record| self.classes[record.index()].stands_for.clone());
            let Some(overloads) = overloads else { return Ok(None) };
            let operands = self.operands(arguments)?;
            let chosen = self.choose(&overloads, None, &operands, true, at)?;
            chosen.map(Some).ok_or_else(|| self.no_match(&overloads, &operands, at))
        });
        match found {
            Ok(chosen) => self.launches.kernels.extend(chosen),
            Err(cause) => {
                let message = format!("cannot tell which kernel this launches: {}", cause.message);
                self.warn(
                    *Diagnostic::new(at, message)
                        .help("if it is a template, name it with --instantiate 'kernel<arguments>'"),
                );
            }
        }
        Ok(Value::prvalue(Expr::nothing(at)))
    }

    /// A kernel named with all its arguments, as in `cudaLaunchKernel((void *)scale<float>, …)`.
    pub(crate) fn mention_kernel(&mut self, overloads: &Overloads) {
        if overloads.arguments.is_some() {
            let named = self.named_kernels(overloads).unwrap_or_default();
            self.launches.kernels.extend(Some(named).filter(|named| named.len() == 1).into_iter().flatten());
        }
    }

    /// The kernels that a name selects with no call to deduce from.
    pub(crate) fn named_kernels(&mut self, overloads: &Overloads) -> Result<Vec<Candidate>> {
        let kernels = overloads.callables.iter().filter(|callable| callable.declaration.attributes.kernel);
        kernels
            .filter_map(|kernel| self.candidate(kernel, overloads.arguments.as_deref(), &[]).transpose())
            .collect()
    }

    /// The instance that `template void f<int>(int *);` or `template <> void f(int *) {…}` names.
    pub(crate) fn declared_instance(&mut self, written: &Callable) -> Result<Option<Candidate>> {
        let name = &written.declaration.name;
        self.detached(written.scope, name.at, |front| {
            front.frame.on_host = true;
            let Entity::Overloads(overloads) = front.resolve(name, Wanted::Anything)? else {
                return Ok(None);
            };
            let stand_in = |(ty, _): &(Type, usize)| match ty.is_void() {
                true => Operand::Unknown(name.at),
                false => {
                    Value::of_declared_type(Expr::new(kport_ir::ExprKind::Null, ty.stored(), name.at), ty)
                        .into()
                }
            };
            let operands: Vec<_> =
                front.parameter_types(written, written.scope)?.iter().map(stand_in).collect();
            let mut templates = (*overloads).clone();
            templates.callables.retain(|callable| !callable.head().is_empty());
            front.choose(&templates, None, &operands, true, name.at)
        })
    }

    pub(crate) fn scan_host_function(&mut self, chosen: &Candidate) {
        let Ok(definition) = self.definition(chosen) else { return };
        let declaration = definition.callable.declaration.clone();
        let ast::Definition::Body(body) = &declaration.definition else { return };
        let is_host = !definition.callable.runs_on_device() && !self.unit.is_builtin(declaration.start);
        if !is_host
            || !self.launches.scanned.insert((
                declaration.name.at,
                chosen.callable.scope,
                chosen.arguments.clone(),
            ))
        {
            return;
        }
        let scanned = self.detached(definition.scope, declaration.name.at, |front| {
            (front.frame.on_host, front.frame.unevaluated) = (true, true);
            front.frame.this = front
                .receiver_of(&chosen.callable)
                .map(|class| Expr::new(kport_ir::ExprKind::Null, class, declaration.name.at));
            let body = body.parse_tolerantly(front.unit)?;
            front.in_block(|front| {
                front.declare_parameters(&definition);
                body.statements.iter().for_each(|statement| front.scan(statement));
            });
            Ok(())
        });
        scanned.unwrap_or_default();
    }

    pub(crate) fn scan_plain_function(&mut self, callable: &Callable) {
        if let Ok(candidate) = self.plain_candidate(callable) {
            self.scan_host_function(&candidate);
        }
    }

    pub(crate) fn launches_in(&self, class: &ast::Class) -> bool {
        class.members.iter().flatten().any(|member| {
        let ast::Declaration::Function(method) = member else { return false };
        matches!(&method.definition, ast::Definition::Body(body) if body.tokens.tokens(self.unit).windows(2).any(|pair| pair[0].is("<<") && pair[1].is("<")))
    })
    }

    pub(crate) fn scan_classes(&mut self) {
        for (name, scope) in std::mem::take(&mut self.launches.classes) {
            let members = self.detached(scope, name.at, |front| {
                front.resolve(&name, Wanted::Type).and_then(|class| front.scope_of(class, &name))
            });
            let Ok(members) = members else { continue };
            let entities: Vec<_> = self
                .scope_data(members)
                .entries
                .values()
                .flatten()
                .map(|(_, entity)| entity.clone())
                .collect();
            let mut methods = scope::functions_among(&entities);
            methods.sort_by_key(|method| method.declaration.start);
            methods
                .iter()
                .filter(|method| method.head().is_empty())
                .for_each(|method| self.scan_plain_function(method));
        }
    }

    fn scan(&mut self, statement: &ast::Statement) {
        match &statement.kind {
            Written::Expr(expr) | Written::Return(Some(expr)) => self.scan_expr(expr),
            Written::Declarations(declarations) => {
                declarations.iter().for_each(|declaration| self.scan_declaration(declaration))
            }
            Written::Block(statements) => {
                self.in_block(|front| statements.iter().for_each(|statement| front.scan(statement)))
            }
            Written::If { is_constexpr, head, then, otherwise } => {
                let known = is_constexpr.then(|| self.constant_condition(&head.condition).ok()).flatten();
                self.scan_expr(&head.condition);
                let arms = [(true, Some(then)), (false, otherwise.as_ref())];
                arms.into_iter()
                    .filter(|(taken, _)| known.is_none_or(|known| known == *taken))
                    .filter_map(|(_, arm)| arm)
                    .for_each(|arm| self.scan(arm));
            }
            Written::For { init, body, .. } => {
                self.in_block(|front| [init, body].into_iter().for_each(|part| front.scan(part)))
            }
            Written::Switch(_, body)
            | Written::While(_, body)
            | Written::DoWhile(body, _)
            | Written::RangeFor { body, .. }
            | Written::Unroll(_, body) => self.scan(body),
            _ => {}
        }
    }

    fn scan_declaration(&mut self, declaration: &ast::Declaration) {
        if self.local_declaration(declaration, None, &mut Vec::new()).is_ok() {
            return;
        }
        let ast::Declaration::Variable(variable) = declaration else { return };
        if let Some(ast::Initializer::Copy(value)) = &variable.initializer {
            self.scan_expr(value);
        }
        // Even a variable of unknown type must hide others of its name.
        let entity = match self.resolve_type(&variable.ty, variable.start) {
            Ok(ty) => {
                let (_, local) = self.new_local(variable.name.last().name, &ty, variable.start);
                self.local_entity(local, &ty, None)
            }
            Err(_) => Entity::Pack(Rc::from([]), None),
        };
        self.bind(self.scope, variable.name.last().name, variable.name.at, entity);
    }

    fn scan_expr(&mut self, expr: &ast::Expr) {
        if self.value(expr).is_ok() {
            return;
        }
        match &expr.kind {
            ast::ExprKind::Call(_, arguments) => {
                arguments.iter().for_each(|argument| self.scan_expr(argument))
            }
            ast::ExprKind::Parenthesized(inner)
            | ast::ExprKind::Cast(_, _, inner)
            | ast::ExprKind::Unary(_, inner) => self.scan_expr(inner),
            ast::ExprKind::Assign(_, left, right) | ast::ExprKind::Binary(_, left, right) => {
                [left, right].into_iter().for_each(|side| self.scan_expr(side))
            }
            _ => {}
        }
    }
}
