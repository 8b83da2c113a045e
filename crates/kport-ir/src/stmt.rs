//! Statements.

use kport_syntax::{At, Symbol};
use serde::{Deserialize, Serialize};

use crate::{Expr, GlobalId, LocalId};

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stmt {
    Comment {
        text: Symbol,
        trailing: bool,
    },
    BlankLine,
    Expr(Expr),
    Declare(LocalId, Option<Expr>),
    /// Where the source declared a `__shared__` variable.
    Shared(GlobalId),
    Block(Block),
    If(Expr, Block, Block),
    Loop(Box<Loop>),
    Switch(Expr, Block),
    /// `None` is `default`.
    Case(Option<Expr>),
    Break,
    Continue,
    Return(Option<Expr>),
    Goto(Symbol),
    Label(Symbol),
    Asm(Box<Asm>),
    /// Stops the OpenCL compiler with this message.
    Refusal(Symbol),
    /// Code for a target that takes inline PTX, and code with the same meaning for the others.
    IfPtx {
        with: Block,
        without: Block,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Loop {
    pub init: Block,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Block,
    /// A `do … while`.
    pub tests_last: bool,
    pub unroll: Option<Unroll>,
    /// A driver must not make a copy of it for each outcome of a test.
    pub forbids_unswitching: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Unroll {
    Fully,
    By(Expr),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Asm {
    pub text: String,
    pub volatile: bool,
    pub outputs: Vec<(String, Expr)>,
    pub inputs: Vec<(String, Expr)>,
    pub clobbers: Vec<String>,
    pub at: At,
}

macro_rules! parts {
    ($exprs:ident, $blocks:ident, $($mutable:ident)?) => {
        /// Visits the expressions that belong to this statement itself.
        pub fn $exprs<'a>(&'a $($mutable)? self, mut visit: impl FnMut(&'a $($mutable)? Expr)) {
            match self {
                Stmt::Expr(expr)
                | Stmt::Declare(_, Some(expr))
                | Stmt::If(expr, ..)
                | Stmt::Switch(expr, _)
                | Stmt::Case(Some(expr))
                | Stmt::Return(Some(expr)) => visit(expr),
                Stmt::Loop(looping) => {
                    let Loop { condition, step, .. } = &$($mutable)? **looping;
                    condition.into_iter().chain(step).for_each(visit);
                }
                Stmt::Asm(asm) => {
                    let Asm { outputs, inputs, .. } = &$($mutable)? **asm;
                    outputs.into_iter().chain(inputs).for_each(|(_, operand)| visit(operand));
                }
                _ => {}
            }
        }

        pub fn $blocks<'a>(&'a $($mutable)? self, mut visit: impl FnMut(&'a $($mutable)? Block)) {
            match self {
                Stmt::Block(block) | Stmt::Switch(_, block) => visit(block),
                Stmt::If(_, first, second) | Stmt::IfPtx { with: first, without: second } => {
                    visit(first);
                    visit(second);
                }
                Stmt::Loop(looping) => {
                    let Loop { init, body, .. } = &$($mutable)? **looping;
                    visit(init);
                    visit(body);
                }
                _ => {}
            }
        }
    };
}

impl Stmt {
    parts!(for_each_expr, for_each_block,);
    parts!(for_each_expr_mut, for_each_block_mut, mut);

    pub fn is_remark(&self) -> bool {
        matches!(self, Stmt::Comment { .. } | Stmt::BlankLine)
    }
}

/// Visits every statement, outer ones first.
pub fn walk_stmts<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.for_each_block(|inner| walk_stmts(inner, visit));
    }
}

/// Visits every expression and operand.
pub fn walk_exprs<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    walk_stmts(block, &mut |stmt| stmt.for_each_expr(|expr| expr.walk(visit)));
}

pub fn walk_exprs_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    for stmt in block {
        stmt.for_each_expr_mut(|expr| expr.walk_mut(visit));
        stmt.for_each_block_mut(|inner| walk_exprs_mut(inner, visit));
    }
}
