//! Barriers. The code between two of them is a *region*, and becomes a loop over the block's gangs.
//!
//! A branch or a loop that holds a barrier is *block-wide*: it is printed once, around the loops over gangs.
//!
//! ```text
//! for (s = 128; s > 0; s /= 2) {            for (s = 128; s > 0; s /= 2) {
//!     if (t < s) a[t] += a[t + s];              for (each gang) { m = lanes with t < s; if (m) … }
//!     __syncthreads();                      }
//! }
//! ```
//!
//! What is the same in the whole block is computed outside those loops. Any other value that a later region reads is
//! saved in its gang's struct. If the threads may disagree on a block-wide condition, each gang keeps its mask there
//! too, and the block takes each path that some thread takes, as `control.rs` does for the lanes of a gang.

use std::collections::HashMap;

use kport_ir::Query;
use kport_passes::simd::code::*;
use kport_passes::simd::dependence::{Dependence, Level};
use kport_passes::simd::{Blocks, strides_by_grid};

use super::lines::FIELD;
use super::vector::Printer;

pub struct Regions {
    pub has_barriers: bool,
    /// Whether a gang's running lanes can differ from one region to another.
    keeps_masks: bool,
    block_wide: Vec<bool>,
    /// The region in hand, and the one that defined each value. 0 is outside all regions.
    current: u32,
    count: u32,
    defined_in: Vec<u32>,
    /// Those read by an assignment to a variable of their own statement, which needs their old contents.
    is_swapped: Vec<bool>,
}

impl Regions {
    pub fn of(code: &Code, dependence: &Dependence) -> Self {
        let mut regions = Regions {
            has_barriers: code.contains(&code.body, |op| op == Op::Barrier),
            keeps_masks: false,
            block_wide: vec![false; code.labels as usize],
            current: 0,
            count: 0,
            defined_in: vec![0; code.instructions.len()],
            is_swapped: vec![false; code.instructions.len()],
        };
        regions.classify(code, dependence, &code.body);
        walk(&code.body, &mut |statement| {
            if let Statement::Set(target, value) = statement
                && let Op::Get(source) = code[*value].op
            {
                regions.is_swapped[value.index()] |=
                    code.variables[source.index()].owner == code.variables[target.index()].owner;
            }
        });
        regions
    }

    fn classify(&mut self, code: &Code, dependence: &Dependence, statements: &[Statement]) {
        for statement in statements {
            let Some(label) = statement.label() else { continue };
            let mut is_wide = false;
            walk(std::slice::from_ref(statement), &mut |inner| {
                is_wide |= self.needs_whole_block(code, dependence, inner)
            });
            if is_wide {
                self.block_wide[label.index()] = true;
                self.keeps_masks |= dependence.control(label) != Level::Block;
                statement.lists().for_each(|list| self.classify(code, dependence, list));
            }
        }
    }

    fn needs_whole_block(&self, code: &Code, dependence: &Dependence, statement: &Statement) -> bool {
        match statement {
            Statement::Let(value) => code[*value].op == Op::Barrier,
            Statement::Break(label) => {
                self.is_block_wide(*label) && dependence.control(*label) == Level::Block
            }
            _ => statement.label().is_some_and(|label| self.is_block_wide(label)),
        }
    }

    pub fn is_block_wide(&self, label: Label) -> bool {
        self.block_wide[label.index()]
    }

    pub fn spans_barriers(&self, code: &Code, variable: Variable) -> bool {
        code.variables[variable.index()].owner.is_some_and(|owner| self.is_block_wide(owner))
    }

    /// The variable that can be read in place of a copy of it.
    pub fn alias(&self, code: &Code, value: Value) -> Option<Variable> {
        let Op::Get(variable) = code[value].op else { return None };
        (self.spans_barriers(code, variable) && !self.is_swapped[value.index()]).then_some(variable)
    }

    pub fn define(&mut self, value: Value) {
        self.defined_in[value.index()] = self.current;
    }

    pub fn is_from_elsewhere(&self, value: Value) -> bool {
        self.defined_in[value.index()] != self.current
    }
}

/// What has been read of the next region.
#[derive(Default)]
struct Pending<'a> {
    statements: Vec<&'a Statement>,
    values: std::collections::HashSet<Value>,
    /// Assignments to the block's own variables, which must wait until every gang has read those.
    assignments: Vec<(Variable, Value)>,
}

impl<'a> Printer<'a> {
    pub fn whole_block(&mut self) {
        if self.regions.keeps_masks {
            self.lines.declare(&format!("{FIELD}m"), "u32", false);
            self.lines.effect("KP_EACH_GANG G_m = g->all;");
        }
        for (index, variable) in self.code.variables.iter().enumerate() {
            let id = Variable(index as u32);
            for (_, name, ty) in self.parts(self.dependence.variable(id), variable.ty, self.variable_home(id))
            {
                self.lines.declare(&name, &ty, true);
            }
        }
        self.block_list(&self.code.body, "block_end");
        self.lines.effect("block_end:;");
    }

    fn whole_gang(&self) -> &'static str {
        match (self.version.blocks, self.version.width) {
            (Blocks::RowsOfWholeGangs, 32) => "m = 0xffffffff;",
            (Blocks::RowsOfWholeGangs, 16) => "m = 0xffff;",
            _ => "m = g->all;",
        }
    }

    fn block_list(&mut self, statements: &'a [Statement], idle: &str) {
        let (code, mut pending) = (self.code, Pending::default());
        for statement in statements {
            match *statement {
                _ if self.regions.needs_whole_block(code, self.dependence, statement) => {
                    self.region(std::mem::take(&mut pending), idle);
                    self.block_statement(statement, idle);
                }
                Statement::Let(value) if self.regions.alias(code, value).is_some() => {}
                Statement::Let(value) if self.is_hoisted(value, &pending) => self.instruction(value),
                Statement::Set(variable, value)
                    if self.regions.spans_barriers(code, variable)
                        && self.dependence.variable(variable).level == Level::Block =>
                {
                    pending.assignments.push((variable, value))
                }
                Statement::Fresh(_) => {}
                _ => {
                    pending.values.extend(if let Statement::Let(value) = statement {
                        Some(*value)
                    } else {
                        None
                    });
                    pending.statements.push(statement);
                }
            }
        }
        self.region(pending, idle);
    }

    fn is_hoisted(&self, value: Value, pending: &Pending) -> bool {
        let Instruction { op, operands, .. } = &self.code[value];
        let is_movable = if let Op::Get(variable) = op {
            self.regions.spans_barriers(self.code, *variable)
        } else {
            op.is_pure()
        };
        is_movable
            && self.shape(value).level == Level::Block
            && !operands.iter().any(|it| pending.values.contains(it))
    }

    fn region(&mut self, pending: Pending, idle: &str) {
        if !pending.statements.is_empty() {
            self.regions.count += 1;
            self.regions.current = self.regions.count;
            let end = format!("region{}", self.regions.count);
            let loses_lanes =
                pending.statements.iter().any(|&statement| escapes(std::slice::from_ref(statement)));
            self.lines.effect(if loses_lanes { "alive = 0; KP_EACH_GANG {" } else { "KP_EACH_GANG {" });
            self.skip_later_gangs(&pending);
            self.lines.effect(if self.regions.keeps_masks {
                "m = G_m; if (!m) continue;"
            } else {
                self.whole_gang()
            });
            pending.statements.iter().for_each(|statement| self.statement(statement, &end));
            self.lines.effect(match loses_lanes {
                true => format!("{end}: G_m = m; alive |= m; }} if (!alive) goto {idle};"),
                false => format!("{end}:; }}"),
            });
            self.regions.current = 0;
        }
        pending.assignments.into_iter().for_each(|(variable, value)| self.set(variable, value));
    }

    /// Ends the loop over gangs early, where the whole region is under `threadIdx.x < n` or `threadIdx.x == 0`.
    fn skip_later_gangs(&mut self, pending: &Pending) {
        let code = self.code;
        let [first @ .., Statement::If(_, condition, then, otherwise)] = &pending.statements[..] else {
            return;
        };
        let Instruction { op: Op::Compare(op), operands, .. } = &code[*condition] else { return };
        let (index, limit) = (operands[0], operands[1]);
        let mut inside: HashMap<Value, u32> = HashMap::new();
        for &statement in &pending.statements {
            walk(std::slice::from_ref(statement), &mut |inner| {
                code.operands(inner).iter().for_each(|operand| *inside.entry(*operand).or_default() += 1)
            });
        }
        let is_local = |statement: &&Statement| {
            matches!(statement, Statement::Let(value)
                if code[*value].op.is_pure() && inside.get(value) == Some(&self.uses[value.index()]))
        };
        let is_guard = code[index].op == Op::Launch(Query::ThreadIndex, 0)
            && self.shape(limit).level == Level::Block
            && !pending.values.contains(&limit)
            && self.dependence.facts.joins_blocks == self.dependence.facts.interleaves_blocks
            && otherwise.is_empty()
            && !escapes(then)
            && first.iter().all(is_local);
        let test = match op {
            Compare::Less => format!("(i32)g->x >= (i32){}", self.scalar(limit)),
            Compare::UnsignedLess => format!("g->x >= {}", self.scalar(limit)),
            Compare::Equal => format!("g->x > {}", self.scalar(limit)),
            _ => return,
        };
        if is_guard {
            self.lines.effect(format!("if ({test}) {{ if (launch.is_one_row) break; continue; }}"));
        }
    }

    /// Runs `text` for each gang, and notes whether any thread is running afterwards.
    fn update_masks(&mut self, text: &str) {
        self.lines.effect(format!("alive = 0; KP_EACH_GANG {{ {text} alive |= G_m; }}"));
    }

    fn block_statement(&mut self, statement: &'a Statement, idle: &str) {
        let is_uniform =
            statement.label().is_some_and(|label| self.dependence.control(label) == Level::Block);
        match statement {
            Statement::If(_, condition, then, otherwise) if is_uniform => {
                self.lines.effect(format!("if ({}) {{", self.scalar(*condition)));
                self.block_list(then, idle);
                self.lines.effect("} else {");
                self.block_list(otherwise, idle);
                self.lines.effect("}");
            }
            Statement::If(label, condition, then, otherwise) => {
                let (others, bits) = (format!("{FIELD}others{}", label.0), self.vector(*condition, 0));
                self.lines.declare(&others, "u32", false);
                let starts = [
                    format!("if (G_m) {others} = G_m & ~({bits}), G_m &= {bits}; else {others} = 0;"),
                    format!("m = G_m; G_m = {others}; {others} = m;"),
                ];
                for ((arm, start), name) in [then, otherwise].into_iter().zip(starts).zip(["then", "else"]) {
                    if name == "then" || !arm.is_empty() {
                        self.update_masks(&start);
                        self.lines.effect("if (alive) {");
                        self.block_list(arm, &format!("{name}{}", label.0));
                        self.lines.effect(format!("}} {name}{}:;", label.0));
                    }
                }
                self.update_masks(&format!("G_m |= {others};"));
                self.lines.effect(format!("if (!alive) goto {idle};"));
            }
            Statement::Block(label, body) if is_uniform => {
                self.block_list(body, idle);
                self.lines.effect(format!("end{}:;", label.0));
            }
            Statement::Block(label, body) => {
                let (parked, end) = (format!("{FIELD}parked{}", label.0), format!("end{}", label.0));
                self.lines.declare(&parked, "u32", false);
                self.lines.effect(format!("KP_EACH_GANG {parked} = 0;"));
                self.block_list(body, &end);
                self.lines.effect(format!("{end}:;"));
                self.update_masks(&format!("G_m |= {parked};"));
                self.lines.effect(format!("if (!alive) goto {idle};"));
            }
            Statement::Loop(_, body) => {
                let ahead = self.ahead;
                if strides_by_grid(self.code, self.dependence, body) && !self.dependence.facts.joins_blocks {
                    self.ahead = "(u64)launch.grid[0] * launch.block[0] * 2";
                }
                self.lines.effect("for (;;) {");
                self.block_list(body, idle);
                self.ahead = ahead;
                self.lines.effect("}");
            }
            Statement::Break(label) => self.lines.effect(format!("goto end{};", label.0)),
            _ => {}
        }
    }
}
