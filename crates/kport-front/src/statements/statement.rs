//! Statements.

use kport_ir::{BinaryOp, ExprKind, Kind, Loop, Scalar, Stmt, Unroll};

use crate::classes::initialize::Init;
use crate::classes::lifetime::Region;
use crate::expressions::value::{Operand, Value};
use crate::*;
use ast::StatementKind as Written;

impl Front<'_> {
    pub(crate) fn statements(&mut self, statements: &[ast::Statement], out: &mut Vec<Stmt>) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement, out))
    }

    fn block(&mut self, region: Region, statement: &ast::Statement) -> Result<Vec<Stmt>> {
        self.region(region, |front, out| match &statement.kind {
            Written::Block(statements) => front.statements(statements, out),
            _ => front.statement(statement, out),
        })
    }

    fn statement(&mut self, statement: &ast::Statement, out: &mut Vec<Stmt>) -> Result<()> {
        let at = statement.at;
        Work::Lowering.spend(1, at);
        match &statement.kind {
            Written::Empty => {}
            Written::Comment { text, trailing } => {
                out.push(Stmt::Comment { text: *text, trailing: *trailing })
            }
            Written::BlankLine => out.push(Stmt::BlankLine),
            Written::Expr(expr) => self.full_expression(out, |front| {
                front.value(expr).and_then(|value| front.discard(value)).map(|expr| Some(Stmt::Expr(expr)))
            })?,
            Written::Declarations(declarations) => declarations
                .iter()
                .try_for_each(|declaration| self.local_declaration(declaration, None, out))?,
            Written::Block(_) => out.push(Stmt::Block(self.block(Region::Block, statement)?)),
            Written::If { is_constexpr, head, then, otherwise } => {
                self.with_setup(&head.setup, out, |front, out| {
                    front.branch(*is_constexpr, &head.condition, then, otherwise.as_deref(), out)
                })?;
            }
            Written::Switch(head, body) => self.with_setup(&head.setup, out, |front, out| {
                let selector = front.complete_operand(|front| {
                    front.value(&head.condition).and_then(|value| front.arithmetic_operand(value, None))
                })?;
                front.declare_temporaries(out);
                out.push(Stmt::Switch(selector, front.block(Region::Switch, body)?));
                Ok(())
            })?,
            Written::Case(value) => out.push(Stmt::Case(
                value
                    .as_ref()
                    .map(|value| self.symbolic_integer(value))
                    .transpose()?
                    .map(|(_, spelled)| spelled),
            )),
            Written::While(..) | Written::DoWhile(..) | Written::For { .. } | Written::RangeFor { .. } => {
                self.iteration(statement, None, out)?
            }
            Written::Unroll(count, inner) => {
                let count = count.as_ref().map(|count| self.symbolic_integer(count)).transpose()?;
                let unroll = count.map_or(Some(Unroll::Fully), |(value, spelled)| {
                    (1..1 << 20).contains(&value).then_some(Unroll::By(spelled))
                });
                self.iteration(inner, unroll, out)?;
            }
            Written::Break => out.extend(
                self.unwinding(|region| region != Region::Block, None).into_iter().chain([Stmt::Break]),
            ),
            Written::Continue => out.extend(
                self.unwinding(|region| region == Region::Loop, None).into_iter().chain([Stmt::Continue]),
            ),
            Written::Return(result) => self.return_statement(result.as_ref(), at, out)?,
            Written::Goto(_) if !self.unwinding(|_| false, None).is_empty() => {
                return refuse(
                    at,
                    "`goto` cannot be used while a variable with a destructor is alive",
                    "use `break` or `return`",
                );
            }
            Written::Goto(label) => out.push(Stmt::Goto(*label)),
            Written::Label(label) => out.push(Stmt::Label(*label)),
            Written::Asm(asm) => self.full_expression(out, |front| front.asm(asm, at).map(Some))?,
        }
        Ok(())
    }

    /// Lowers a statement whose head may declare variables, which then need a block.
    fn with_setup(
        &mut self,
        setup: &[ast::Statement],
        out: &mut Vec<Stmt>,
        rest: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Result<()>,
    ) -> Result<()> {
        if setup.is_empty() {
            return rest(self, out);
        }
        let block = self.region(Region::Block, |front, out| {
            front.statements(setup, out).and_then(|()| rest(front, out))
        })?;
        out.push(Stmt::Block(block));
        Ok(())
    }

    fn test(&mut self, condition: &ast::Expr, out: &mut Vec<Stmt>) -> Result<Expr> {
        let condition =
            self.complete_operand(|front| front.value(condition).and_then(|value| front.condition(value)))?;
        self.declare_temporaries(out);
        Ok(condition)
    }

    fn branch(
        &mut self,
        is_constexpr: bool,
        condition: &ast::Expr,
        then: &ast::Statement,
        otherwise: Option<&ast::Statement>,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        if is_constexpr {
            if let Some(chosen) = if self.constant_condition(condition)? { Some(then) } else { otherwise } {
                out.push(Stmt::Block(self.block(Region::Block, chosen)?));
            }
            return Ok(());
        }
        let asks_target =
            matches!(&condition.kind, ast::ExprKind::Name(name) if name.last().name == "__kport_has_ptx");
        let condition = if asks_target { None } else { Some(self.test(condition, out)?) };
        let then = self.block(Region::Block, then)?;
        let otherwise =
            otherwise.map(|otherwise| self.block(Region::Block, otherwise)).transpose()?.unwrap_or_default();
        out.push(match condition {
            Some(condition) => Stmt::If(condition, then, otherwise),
            None => Stmt::IfPtx { with: then, without: otherwise },
        });
        Ok(())
    }

    fn iteration(
        &mut self,
        statement: &ast::Statement,
        unroll: Option<Unroll>,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        if !matches!(
            statement.kind,
            Written::While(..) | Written::DoWhile(..) | Written::For { .. } | Written::RangeFor { .. }
        ) {
            return self.statement(statement, out);
        }
        let mut block = self.region(Region::Block, |front, out| {
            let looping = Loop { unroll, ..front.loop_parts(&statement.kind, out)? };
            out.push(Stmt::Loop(Box::new(looping)));
            Ok(())
        })?;
        if let Some(Stmt::Loop(mut looping)) = block.pop_if(|last| matches!(last, Stmt::Loop(_))) {
            looping.init = block;
            out.push(Stmt::Loop(looping));
        } else {
            out.push(Stmt::Block(block));
        }
        Ok(())
    }

    /// What must run before the loop goes to `before`.
    fn loop_parts(&mut self, written: &Written, before: &mut Vec<Stmt>) -> Result<Loop> {
        let mut looping = Loop::default();
        match written {
            Written::While(head, body) if !head.setup.is_empty() => {
                looping.body = self.region(Region::Loop, |front, out| {
                    front.statements(&head.setup, out)?;
                    let done = front.test(&head.condition, out)?.negated();
                    let leave = front.unwinding(|_| true, None).into_iter().chain([Stmt::Break]).collect();
                    out.push(Stmt::If(done, leave, Vec::new()));
                    front.statement(body, out)
                })?;
            }
            Written::While(ast::Head { condition, .. }, body) | Written::DoWhile(body, condition) => {
                looping.tests_last = matches!(written, Written::DoWhile(..));
                looping.condition = Some(self.test(condition, before)?);
                looping.body = self.block(Region::Loop, body)?;
            }
            Written::For { init, condition, step, body } => {
                self.statement(init, before)?;
                looping.condition =
                    condition.as_ref().map(|condition| self.test(condition, before)).transpose()?;
                looping.step = step
                    .as_ref()
                    .map(|step| {
                        self.complete_operand(|front| {
                            front.value(step).and_then(|value| front.discard(value))
                        })
                    })
                    .transpose()?;
                self.declare_temporaries(before);
                looping.body = self.block(Region::Loop, body)?;
            }
            Written::RangeFor { variable, range, body } => {
                let (cursor, end) = self.range_ends(range, before)?;
                let more = self.binary(BinaryOp::NotEqual, cursor.clone(), end, range.at)?;
                looping.condition = Some(self.condition(more)?);
                looping.step = Some(self.step(cursor.clone(), BinaryOp::Add, false, range.at)?.expr);
                self.declare_temporaries(before);
                looping.body = self.region(Region::Loop, |front, out| {
                    let element = front.dereference(cursor, range.at)?;
                    front.local_declaration(variable, Some(Init::Copy(element.into())), out)?;
                    front.block(Region::Block, body).map(|block| out.extend(block))
                })?;
            }
            _ => {}
        }
        Ok(looping)
    }

    /// Declares the cursor and the end of a range-for.
    fn range_ends(&mut self, range: &ast::Expr, out: &mut Vec<Stmt>) -> Result<(Value, Value)> {
        let at = range.at;
        let object = match self.operand(range)? {
            Operand::Value(value) => {
                let reference = value.ty().clone().reference(value.category != value::Category::Lvalue);
                let address = self.convert(value.into(), &reference)?;
                self.bind_local_reference(symbol("range"), &reference, address, out)?.dereferenced()
            }
            Operand::List(elements, _) if elements.first().is_some_and(|first| first.value().is_some()) => {
                let ty = elements
                    .iter()
                    .filter_map(Operand::value)
                    .map(|first| first.ty().decayed())
                    .next()
                    .unwrap_or_else(Type::void)
                    .array(0);
                let array = self.initialize_from_list(&ty, elements, at)?;
                self.hidden_variable("range", array, out)
            }
            _ => return fail(at, "expected an array, a list or a class with `begin` and `end`"),
        };
        let mut ends = Vec::new();
        for name in ["begin", "end"] {
            let end = match &object.ty.kind {
                Kind::Record(record) => {
                    let mut found =
                        Overloads { name: symbol(name), ..Overloads::of(self.methods(*record, name, at)?) };
                    let (mut object, mut operands) = (Some(Value::lvalue(object.clone())), Vec::new());
                    if found.callables.is_empty() {
                        operands.extend(object.take().map(Operand::from));
                        self.add_associated(&mut found, &operands, at);
                    }
                    let end = self.call_overloads(&found, object, operands, at)?;
                    self.copy(end)?
                }
                Kind::Array(_, length) if name == "end" => {
                    let length = length
                        .spelled
                        .as_deref()
                        .cloned()
                        .unwrap_or_else(|| Expr::integer(length.value, Scalar::Int, at));
                    self.decay(Value::lvalue(object.clone()))?.binary(BinaryOp::Add, length)
                }
                Kind::Array(..) => self.decay(Value::lvalue(object.clone()))?,
                _ => return fail(at, format!("`{}` is not a range", self.describe(&object.ty))),
            };
            ends.push(Value::lvalue(self.hidden_variable(
                if name == "end" { name } else { "cursor" },
                end,
                out,
            )));
        }
        Ok((ends.remove(0), ends.remove(0)))
    }

    pub(crate) fn hidden_variable(&mut self, name: &str, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        self.declare_temporaries(out);
        let (id, variable) = self.new_local(symbol(name), &value.ty.unqualified(), value.at);
        out.push(Stmt::Declare(id, Some(value)));
        variable
    }

    /// Whether this is the name of an object that the function in hand declares, or takes by value. Since C++20
    /// an rvalue reference counts too.
    fn names_own_variable(&self, written: &ast::Expr) -> bool {
        match &written.kind {
            ast::ExprKind::Parenthesized(inner) | ast::ExprKind::Macro(_, inner) => {
                self.names_own_variable(inner)
            }
            ast::ExprKind::Name(name) => {
                name.as_plain().and_then(|word| self.local_named(word, name.at)).is_some_and(|variable| {
                    let is_own = match variable.declared.kind {
                        Kind::Reference(_, is_rvalue) => is_rvalue && self.unit.cpp_standard() >= 2020,
                        _ => matches!(variable.object.expr.kind, ExprKind::Local(_)),
                    };
                    is_own && variable.owner == self.frame.id && !variable.object.ty().is_volatile()
                })
            }
            _ => false,
        }
    }

    fn return_statement(&mut self, written: Option<&ast::Expr>, at: At, out: &mut Vec<Stmt>) -> Result<()> {
        let may_refer = self
            .frame
            .result
            .as_ref()
            .map_or(deduce::may_refer(&self.frame.written_result), Type::is_reference);
        let operand = match written.map(|written| self.operand(written)).transpose()? {
            Some(Operand::Value(value)) if may_refer => Some(self.selected_object(value)?.into()),
            other => other,
        };
        let ty = match (self.frame.result.clone(), &operand) {
            (Some(known), _) => known,
            (None, Some(operand)) => {
                self.deduce_auto(&self.frame.written_result.clone(), operand, written, at)?
            }
            (None, None) => Type::void(),
        };
        self.frame.result = Some(ty.clone());
        let (mut result, mut spared) = (None, None);
        let is_leaving =
            !ty.is_reference() && written.is_some_and(|written| self.names_own_variable(written));
        match operand {
            None if self.frame.is_constructor => result = self.frame.this.clone(),
            None if ty.is_void() => {}
            None => return fail(at, "this function must return a value"),
            Some(Operand::Value(value)) if ty.is_void() && value.ty().is_void() => {
                self.full_expression(out, |_| Ok(Some(Stmt::Expr(value.expr))))?
            }
            // As in nvcc, a returned variable is built in place: neither copied nor destroyed.
            Some(Operand::Value(Value {
                expr: variable @ Expr { kind: ExprKind::Local(id), .. }, ..
            })) if is_leaving
                && ty.record().is_some()
                && ty.record() == variable.ty.record()
                && id.index() >= self.frame.parameter_count =>
            {
                (result, spared) = (Some(variable), Some(id));
            }
            // Any other variable that ends here is moved from, if it can be.
            Some(Operand::Value(value))
                if is_leaving
                    && value.ty().record().is_some()
                    && self.cost(&value.clone().expiring().into(), &ty, true)?.is_some()
                    && ty.record().is_none_or(|record| self.accepts_rvalue(record, &value)) =>
            {
                result = Some(self.convert(value.expiring().into(), &ty)?)
            }
            Some(operand) => result = Some(self.convert(operand, &ty)?),
        }
        let cleanups = self.unwinding(|_| false, spared);
        let is_in_place = spared.is_some() || self.frame.is_constructor;
        if !is_in_place && (!cleanups.is_empty() || !self.frame.doomed.is_empty()) {
            result = result.map(|value| self.hidden_variable("result", value, out));
        }
        self.full_expression(out, |_| Ok(None))?;
        out.extend(cleanups.into_iter().chain([Stmt::Return(result)]));
        Ok(())
    }
}
