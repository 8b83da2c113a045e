//! Operators, shared by `#if`, the parser and the IR.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
}

impl UnaryOp {
    pub fn spelling(self) -> &'static str {
        match self {
            UnaryOp::Plus => "+",
            UnaryOp::Negate => "-",
            UnaryOp::Not => "!",
            UnaryOp::Complement => "~",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

use BinaryOp::*;
use serde::{Deserialize, Serialize};

/// Each operator with its spelling and precedence, in the order of the enum.
const BINARY: [(BinaryOp, &str, u8); 18] = [
    (Multiply, "*", 13),
    (Divide, "/", 13),
    (Remainder, "%", 13),
    (Add, "+", 12),
    (Subtract, "-", 12),
    (ShiftLeft, "<<", 11),
    (ShiftRight, ">>", 11),
    (Less, "<", 10),
    (Greater, ">", 10),
    (LessEqual, "<=", 10),
    (GreaterEqual, ">=", 10),
    (Equal, "==", 9),
    (NotEqual, "!=", 9),
    (BitAnd, "&", 8),
    (BitXor, "^", 7),
    (BitOr, "|", 6),
    (And, "&&", 5),
    (Or, "||", 4),
];

impl BinaryOp {
    pub fn from_spelling(text: &str) -> Option<Self> {
        BINARY.iter().find(|entry| entry.1 == text).map(|entry| entry.0)
    }

    pub fn spelling(self) -> &'static str {
        BINARY[self as usize].1
    }

    pub fn precedence(self) -> u8 {
        BINARY[self as usize].2
    }

    pub fn is_shift(self) -> bool {
        matches!(self, ShiftLeft | ShiftRight)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, And | Or)
    }

    pub fn gives_bool(self) -> bool {
        self.is_comparison() || self.is_logical()
    }

    /// The exact result for 64-bit operands, modulo 2^128; `None` for a division by zero.
    pub fn on_integers(self, left: i128, right: i128) -> Option<i128> {
        let count = u32::try_from(right).unwrap_or(u32::MAX).min(64);
        Some(match self {
            Multiply => left.wrapping_mul(right),
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
            Add => left + right,
            Subtract => left - right,
            ShiftLeft => left << count,
            ShiftRight => left >> count,
            BitAnd => left & right,
            BitXor => left ^ right,
            BitOr => left | right,
            And => (left != 0 && right != 0).into(),
            Or => (left != 0 || right != 0).into(),
            _ => self.compare(left, right)?.into(),
        })
    }

    /// The result of a comparison; `None` for any other operator.
    pub fn compare<T: PartialOrd>(self, left: T, right: T) -> Option<bool> {
        Some(match self {
            Less => left < right,
            Greater => left > right,
            LessEqual => left <= right,
            GreaterEqual => left >= right,
            Equal => left == right,
            NotEqual => left != right,
            _ => return None,
        })
    }
}
