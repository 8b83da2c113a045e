//! Checks the rules that every pass may rely on, and must keep.
//!
//! A broken rule is a bug in kport and never in the user's code, so debug builds check after each pass and panic
//! with the function's dump. A driver would otherwise report it much later, in terms of the printed text.

use std::collections::HashSet;
use std::fmt;

use kport_syntax::Symbol;

use crate::{Expr, ExprKind, Function, FunctionId, Kind, LocalId, Module, Stmt, walk_stmts};

#[derive(Debug, PartialEq)]
pub struct Invalid {
    pub function: FunctionId,
    pub rule: Rule,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// A variable is a parameter, or has a declaration in an enclosing block before its use.
    VariableInScope(LocalId),
    LabelOnce(Symbol),
    JumpHasLabel(Symbol),
    BreakInLoopOrSwitch,
    ContinueInLoop,
    CaseInSwitch,
    /// A function with a result returns one.
    ReturnHasValue,
    ArgumentCount(FunctionId),
    FieldOfRecord,
    AccessThroughPointer,
    AssignmentToPlace,
    /// References and function types end with the front end.
    PlainType,
}

impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "function {} breaks the rule {:?}", self.function.0, self.rule)
    }
}

impl Module {
    /// Checks the functions that `roots` reach.
    pub fn validate(&self, roots: impl IntoIterator<Item = FunctionId>) -> Result<(), Invalid> {
        self.reachable(roots).into_iter().try_for_each(|id| {
            validate_function(self, &self[id]).map_err(|rule| Invalid { function: id, rule })
        })
    }
}

fn validate_function(module: &Module, function: &Function) -> Result<(), Rule> {
    let (mut labels, mut repeated) = (HashSet::new(), None);
    walk_stmts(function.statements(), &mut |stmt| match stmt {
        Stmt::Label(label) if !labels.insert(*label) => repeated = Some(*label),
        _ => {}
    });
    repeated.map_or(Ok(()), |label| Err(Rule::LabelOnce(label)))?;
    let visible = (0..function.locals.len()).map(|index| index < function.parameter_count).collect();
    Validator { module, function, labels, visible }.block(function.statements(), Within::default())
}

#[derive(Clone, Copy, Default)]
struct Within {
    a_loop: bool,
    a_switch: bool,
}

struct Validator<'a> {
    module: &'a Module,
    function: &'a Function,
    labels: HashSet<Symbol>,
    /// For each local variable, whether it is in scope.
    visible: Vec<bool>,
}

fn require(holds: bool, rule: Rule) -> Result<(), Rule> {
    if holds { Ok(()) } else { Err(rule) }
}

impl Validator<'_> {
    fn block(&mut self, block: &[Stmt], within: Within) -> Result<(), Rule> {
        self.scoped(block, within, |_| Ok(()))
    }

    /// Checks `block`, and then runs `inside` while its variables are still in scope.
    fn scoped(
        &mut self,
        block: &[Stmt],
        within: Within,
        inside: impl FnOnce(&mut Self) -> Result<(), Rule>,
    ) -> Result<(), Rule> {
        let mut outer = Vec::new();
        for stmt in block {
            if let Stmt::Declare(id, _) = stmt {
                let visible = self.visible.get_mut(id.index()).ok_or(Rule::VariableInScope(*id))?;
                outer.push((id.index(), std::mem::replace(visible, true)));
            }
            self.stmt(stmt, within)?;
        }
        inside(self)?;
        outer.into_iter().rev().for_each(|(index, was_visible)| self.visible[index] = was_visible);
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt, within: Within) -> Result<(), Rule> {
        match stmt {
            Stmt::Loop(looping) => {
                return self.scoped(&looping.init, within, |validator| {
                    validator.own_exprs(stmt)?;
                    validator.block(&looping.body, Within { a_loop: true, ..within })
                });
            }
            Stmt::Goto(label) => require(self.labels.contains(label), Rule::JumpHasLabel(*label))?,
            Stmt::Break => require(within.a_loop || within.a_switch, Rule::BreakInLoopOrSwitch)?,
            Stmt::Continue => require(within.a_loop, Rule::ContinueInLoop)?,
            Stmt::Case(_) => require(within.a_switch, Rule::CaseInSwitch)?,
            Stmt::Return(None) => require(self.function.result.is_void(), Rule::ReturnHasValue)?,
            _ => {}
        }
        let within = Within { a_switch: within.a_switch || matches!(stmt, Stmt::Switch(..)), ..within };
        let mut outcome = self.own_exprs(stmt);
        stmt.for_each_block(|block| outcome = outcome.and_then(|()| self.block(block, within)));
        outcome
    }

    fn own_exprs(&self, stmt: &Stmt) -> Result<(), Rule> {
        let mut outcome = Ok(());
        stmt.for_each_expr(|whole| whole.walk(&mut |expr| outcome = outcome.and_then(|()| self.expr(expr))));
        outcome
    }

    fn expr(&self, expr: &Expr) -> Result<(), Rule> {
        require(!matches!(expr.ty.kind, Kind::Reference(..) | Kind::Function), Rule::PlainType)?;
        match &expr.kind {
            ExprKind::Local(id) => {
                require(self.visible.get(id.index()) == Some(&true), Rule::VariableInScope(*id))
            }
            ExprKind::Call(id, arguments) => {
                // Built-in functions without a body may take any number, as `printf` does.
                let callee = &self.module[*id];
                require(
                    callee.body.is_none() || arguments.len() == callee.parameter_count,
                    Rule::ArgumentCount(*id),
                )
            }
            ExprKind::Field(object, index) => {
                let has_field =
                    object.ty.record().is_some_and(|record| *index < self.module[record].fields.len());
                require(has_field, Rule::FieldOfRecord)
            }
            ExprKind::Index(pointer, _) | ExprKind::Deref(pointer) => {
                require(pointer.ty.pointee().is_some(), Rule::AccessThroughPointer)
            }
            ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } => {
                require(is_place(target), Rule::AssignmentToPlace)
            }
            _ => Ok(()),
        }
    }
}

fn is_place(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Field(object, _) => is_place(object),
        kind => matches!(
            kind,
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Index(..) | ExprKind::Deref(_)
        ),
    }
}

#[cfg(test)]
mod tests {
    use kport_syntax::At;

    use super::*;
    use crate::{Block, Identity, Loop, Scalar, Type};

    /// The rule that a function breaks, whose body is made from its one variable.
    fn broken_rule(body: impl FnOnce(Stmt, Expr) -> Block) -> Option<Rule> {
        let (mut module, mut function) =
            (Module::default(), Function::new(Identity::default(), Type::void()));
        let id = function.add_variable("x", Scalar::Int.into());
        function.body = Some(body(Stmt::Declare(id, None), function.local(id, At::END)));
        let root = module.add_function(function);
        module.validate([root]).err().map(|invalid| invalid.rule)
    }

    fn looping(init: Block, body: Block) -> Stmt {
        Stmt::Loop(Box::new(Loop { init, body, ..Loop::default() }))
    }

    #[test]
    fn a_variable_lives_to_the_end_of_its_block_or_loop() {
        let out_of_scope = Some(Rule::VariableInScope(LocalId(0)));
        assert_eq!(broken_rule(|declare, x| vec![looping(vec![declare], vec![Stmt::Expr(x)])]), None);
        assert_eq!(
            broken_rule(|declare, x| vec![looping(vec![declare], vec![]), Stmt::Expr(x)]),
            out_of_scope
        );
        assert_eq!(broken_rule(|declare, x| vec![Stmt::Expr(x), declare]), out_of_scope);
    }

    #[test]
    fn a_jump_has_somewhere_to_go() {
        let label = Symbol::from("end");
        assert_eq!(broken_rule(|_, _| vec![Stmt::Goto(label), Stmt::Label(label)]), None);
        assert_eq!(broken_rule(|_, _| vec![Stmt::Goto(label)]), Some(Rule::JumpHasLabel(label)));
        assert_eq!(broken_rule(|_, _| vec![Stmt::Label(label); 2]), Some(Rule::LabelOnce(label)));
        let switch = |declare, x| vec![declare, Stmt::Switch(x, vec![Stmt::Break, Stmt::Continue])];
        assert_eq!(broken_rule(switch), Some(Rule::ContinueInLoop));
    }

    #[test]
    fn only_places_are_assigned_and_only_pointers_followed() {
        let to_value = |declare, x: Expr| vec![declare, Stmt::Expr(x.clone().negated().assign(x))];
        assert_eq!(broken_rule(to_value), Some(Rule::AssignmentToPlace));
        let through_integer = |declare, x: Expr| vec![declare, Stmt::Expr(x.dereferenced())];
        assert_eq!(broken_rule(through_integer), Some(Rule::AccessThroughPointer));
    }
}
