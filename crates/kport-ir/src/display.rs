//! A readable dump of the IR, for tests and for people who debug a pass.
//!
//! It shows what the printers leave out: every cast, the address space of every pointer, and which variable a name
//! stands for.
//!
//! ```text
//! kernel twice(y.0: global *float) -> void
//!     let i.1: int = int~(thread_index(0))
//!     y.0[i.1] *= 2.0
//! ```
//!
//! A number after a dot is a local variable's index, `int(x)` is a cast that the source wrote, and `int~(x)` is an
//! implicit one.

use std::fmt::Write;

use crate::{Expr, ExprKind, Function, FunctionId, Kind, LocalId, Module, Spaces, Stmt, Type};

impl Module {
    /// The functions with a body that `roots` reach, callees first.
    pub fn dump(&self, roots: impl IntoIterator<Item = FunctionId>) -> String {
        let defined = self.reachable(roots).into_iter().filter(|&id| self[id].body.is_some());
        defined.map(|id| self.dump_function(id)).collect::<Vec<_>>().join("\n")
    }

    pub fn dump_function(&self, id: FunctionId) -> String {
        let mut dump = Dump { module: self, function: &self[id], out: String::new() };
        let parameters = (0..self[id].parameter_count as u32).map(|index| dump.typed(LocalId(index)));
        let (keyword, name) =
            (if self[id].kernel.is_some() { "kernel" } else { "function" }, self[id].identity.name);
        let head = format!("{keyword} {name}({}) -> {}", list(parameters), dump.ty(&self[id].result));
        dump.nested(&head, self[id].statements(), 0);
        dump.out
    }
}

fn list(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

struct Dump<'a> {
    module: &'a Module,
    function: &'a Function,
    out: String,
}

impl Dump<'_> {
    fn line(&mut self, text: &str, depth: usize) {
        let _ = writeln!(self.out, "{:1$}{text}", "", 4 * depth);
    }

    fn nested(&mut self, head: &str, block: &[Stmt], depth: usize) {
        self.line(head, depth);
        block.iter().for_each(|stmt| self.stmt(stmt, depth + 1));
    }

    fn branches(&mut self, head: &str, [first, second]: [&[Stmt]; 2], depth: usize) {
        self.nested(head, first, depth);
        if !second.is_empty() {
            self.nested("else", second, depth);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, depth: usize) {
        let after = |word: &str, expr: &Option<Expr>| {
            expr.as_ref().map(|expr| format!(" {word}{}", self.expr(expr))).unwrap_or_default()
        };
        let text = match stmt {
            Stmt::Comment { .. } | Stmt::BlankLine => return,
            Stmt::Block(block) => return self.nested("block", block, depth),
            Stmt::If(test, then, otherwise) => {
                return self.branches(&format!("if {}", self.expr(test)), [then, otherwise], depth);
            }
            Stmt::IfPtx { with, without } => {
                return self.branches("if the target has PTX", [with, without], depth);
            }
            Stmt::Switch(selector, body) => {
                return self.nested(&format!("switch {}", self.expr(selector)), body, depth);
            }
            Stmt::Loop(looping) => {
                let test =
                    after(if looping.tests_last { "then while " } else { "while " }, &looping.condition);
                let head = format!("loop{test}{}", after("step ", &looping.step));
                looping.init.iter().for_each(|stmt| self.stmt(stmt, depth));
                return self.nested(&head, &looping.body, depth);
            }
            Stmt::Expr(expr) => self.expr(expr),
            Stmt::Declare(id, value) => format!("let {}{}", self.typed(*id), after("= ", value)),
            Stmt::Shared(id) => {
                format!("shared @{}: {}", self.module[*id].identity.name, self.ty(&self.module[*id].ty))
            }
            Stmt::Case(None) => "default:".into(),
            Stmt::Case(value) => format!("case{}:", after("", value)),
            Stmt::Break => "break".into(),
            Stmt::Continue => "continue".into(),
            Stmt::Return(value) => format!("return{}", after("", value)),
            Stmt::Goto(label) => format!("goto {label}"),
            Stmt::Label(label) => format!("{label}:"),
            Stmt::Refusal(message) => format!("refuse {:?}", message.as_str()),
            Stmt::Asm(asm) => {
                let operands = asm.outputs.iter().chain(&asm.inputs).map(|(_, operand)| self.expr(operand));
                format!("asm {:?} ({})", asm.text, list(operands))
            }
        };
        self.line(&text, depth);
    }

    fn variable(&self, id: LocalId) -> String {
        format!("{}.{}", self.function.locals.get(id.index()).map_or("?", |local| local.name.as_str()), id.0)
    }

    fn typed(&self, id: LocalId) -> String {
        let ty = self.function.locals.get(id.index()).map(|local| self.ty(&local.ty));
        format!("{}: {}", self.variable(id), ty.unwrap_or_default())
    }

    fn ty(&self, ty: &Type) -> String {
        let plain = match &ty.kind {
            Kind::Void => "void".into(),
            Kind::Null => "null".into(),
            Kind::Function => "function".into(),
            Kind::Scalar(scalar) | Kind::Enum(_, scalar) => scalar.opencl_name().into(),
            Kind::Record(id) => self.module[*id].identity.name.to_string(),
            Kind::Array(element, length) => return format!("[{}; {}]", self.ty(element), length.value),
            Kind::Reference(to, _) => format!("&{}", self.ty(to)),
            Kind::Pointer(to, Spaces::UNKNOWN) => format!("*{}", self.ty(to)),
            Kind::Pointer(to, spaces) => {
                format!("{} *{}", spaces.each().map(Spaces::name).collect::<Vec<_>>().join("|"), self.ty(to))
            }
        };
        let qualifiers = [(ty.is_const(), "const "), (ty.is_volatile(), "volatile ")];
        qualifiers
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, word)| word)
            .chain([plain.as_str()])
            .collect()
    }

    /// An expression inside another, in parentheses unless it is one unit.
    fn operand(&self, expr: &Expr) -> String {
        use ExprKind::{AddressOf, Assign, Binary, Comma, Conditional, Deref, Unary};
        match expr.kind {
            Binary(..) | Assign(..) | Conditional(..) | Comma(..) | Unary(..) | Deref(_) | AddressOf(_) => {
                format!("({})", self.expr(expr))
            }
            _ => self.expr(expr),
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let (module, part) = (self.module, |operand: &Expr| self.operand(operand));
        match &expr.kind {
            ExprKind::Integer(value, _) => value.to_string(),
            ExprKind::Float(value, _) => format!("{value:?}"),
            ExprKind::String(bytes) => format!("\"{}\"", bytes.escape_ascii()),
            ExprKind::Null => "null".into(),
            ExprKind::Constant(id) => module[*id].identity.name.to_string(),
            ExprKind::Local(id) => self.variable(*id),
            ExprKind::Global(id) => format!("@{}", module[*id].identity.name),
            ExprKind::SizeOf(ty) => format!("sizeof({})", self.ty(ty)),
            ExprKind::Unary(op, operand) => format!("{}{}", op.spelling(), part(operand)),
            ExprKind::Binary(op, left, right) => format!("{} {} {}", part(left), op.spelling(), part(right)),
            ExprKind::Assign(op, target, value) => {
                format!("{} {}= {}", self.expr(target), op.map_or("", |op| op.spelling()), self.expr(value))
            }
            ExprKind::Step { target, op, postfix: true } => part(target) + &op.spelling().repeat(2),
            ExprKind::Step { target, op, postfix: false } => op.spelling().repeat(2) + &part(target),
            ExprKind::Conditional(test, yes, no) => format!("{} ? {} : {}", part(test), part(yes), part(no)),
            ExprKind::Comma(first, last) => format!("{}, {}", part(first), part(last)),
            ExprKind::Call(id, arguments) => {
                let name = module[*id].identity.name.as_str();
                let name =
                    module[*id].spelling.filter(|_| name.is_empty()).map_or(name, |text| text.as_str());
                let arguments = list(arguments.iter().map(|argument| self.expr(argument)));
                format!("{}({arguments})", name.trim_start_matches("__kp_"))
            }
            ExprKind::Field(object, index) => {
                let field = object.ty.record().and_then(|record| module[record].fields.get(*index));
                format!("{}.{}", part(object), field.map_or("?", |field| field.name.as_str()))
            }
            ExprKind::Index(pointer, index) => format!("{}[{}]", part(pointer), self.expr(index)),
            ExprKind::Deref(pointer) => format!("*{}", part(pointer)),
            ExprKind::AddressOf(object) => format!("&{}", part(object)),
            ExprKind::Decay(array) => format!("decay({})", self.expr(array)),
            ExprKind::Cast { operand, implicit } => {
                format!("{}{}({})", self.ty(&expr.ty), if *implicit { "~" } else { "" }, self.expr(operand))
            }
            ExprKind::Aggregate(parts) => format!("{{{}}}", list(parts.iter().map(|part| self.expr(part)))),
        }
    }
}
