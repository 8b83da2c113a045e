//! Expressions, with no more parentheses and casts than they need.

use kport_ir::*;

use crate::Printer;
use crate::inventory::Definition;
use crate::names::Variable;

const COMMA: u8 = 1;
pub const ASSIGNMENT: u8 = 2;
const CONDITIONAL: u8 = 3;
pub const UNARY: u8 = 14;
pub const POSTFIX: u8 = 15;

/// Text, and the precedence of its outermost operator.
pub type Piece = (String, u8);

pub fn at_least((text, own): Piece, wanted: u8) -> String {
    if own < wanted { format!("({text})") } else { text }
}

impl Printer<'_> {
    pub(crate) fn expr(&self, expr: &Expr) -> String {
        self.piece(expr).0
    }

    fn operand(&self, expr: &Expr, precedence: u8) -> String {
        at_least(self.piece(expr), precedence)
    }

    /// A null pointer needs its type for members and arithmetic, as in `offsetof`.
    pub(crate) fn typed_if_null(&self, expr: &Expr) -> Piece {
        let is_null =
            matches!(expr.without_implicit_casts().kind, ExprKind::Null) && expr.ty.pointee().is_some();
        if is_null { (format!("({})0", self.type_name(&expr.ty)), UNARY) } else { self.piece(expr) }
    }

    /// The expression with exactly its type, for where overloads or a macro's users depend on it.
    fn exact(&self, expr: &Expr) -> Piece {
        let is_narrow = expr.ty.scalar().is_some_and(|scalar| scalar < Scalar::Int && scalar != Scalar::Bool);
        match &expr.kind {
            ExprKind::Cast { operand, implicit: true } => match (&operand.kind, expr.ty.scalar()) {
                (_, Some(Scalar::Half)) => self.piece(expr),
                (ExprKind::Integer(value, _), Some(to))
                    if self.names.is_cuda() && !to.is_float() && to.size() == 8 =>
                {
                    self.piece(&Expr::integer(to.wrap(*value), to, expr.at))
                }
                (ExprKind::Integer(value, _), Some(to)) if to.is_float() && value.abs() < 1 << 24 => {
                    float(*value as f64, None, to)
                }
                (ExprKind::Integer(value, _), Some(to)) if !is_narrow && !to.is_float() => {
                    integer(to.wrap(*value), None, to)
                }
                _ if operand.ty.scalar().map(Scalar::opencl_name)
                    == expr.ty.scalar().map(Scalar::opencl_name)
                    && operand.ty.scalar().is_some() =>
                {
                    self.exact(operand)
                }
                _ if expr.ty.pointee().is_some() => self.piece(expr),
                _ => self.cast(&expr.ty, operand),
            },
            ExprKind::Integer(..) | ExprKind::Conditional(..) | ExprKind::Constant(_) if is_narrow => {
                self.cast(&expr.ty, expr)
            }
            // A macro may be overridden with a literal of another type, and C's `sizeof` may have 32 bits.
            ExprKind::SizeOf(_) => self.cast(&expr.ty, expr),
            _ if self.names.is_cuda() && self.may_be_host_long(expr) => self.cast(&expr.ty, expr),
            _ => self.piece(expr),
        }
    }

    pub(crate) fn exact_expr(&self, expr: &Expr) -> String {
        at_least(self.exact(expr), ASSIGNMENT)
    }

    pub(crate) fn macro_body(&self, value: &Expr) -> String {
        at_least(
            if matches!(value.kind, ExprKind::SizeOf(_)) { self.piece(value) } else { self.exact(value) },
            POSTFIX,
        )
    }

    fn cast(&self, to: &Type, operand: &Expr) -> Piece {
        (format!("({}){}", self.type_name(to), at_least(self.exact_if_converted(operand), UNARY)), UNARY)
    }

    /// Under another cast, C no longer makes an implicit conversion by itself.
    pub(crate) fn exact_if_converted(&self, expr: &Expr) -> Piece {
        if matches!(expr.kind, ExprKind::Cast { implicit: true, .. }) {
            self.exact(expr)
        } else {
            self.piece(expr)
        }
    }

    pub(crate) fn piece(&self, expr: &Expr) -> Piece {
        if let Some(wrapper) = self.hints.load_wrapper(expr) {
            return (format!("{wrapper}({})", self.c_piece(expr).0), POSTFIX);
        }
        self.names.is_cuda().then(|| self.cuda_piece(expr)).flatten().unwrap_or_else(|| self.c_piece(expr))
    }

    pub(crate) fn c_piece(&self, expr: &Expr) -> Piece {
        let word = |text: &str| (text.to_owned(), POSTFIX);
        match &expr.kind {
            ExprKind::Integer(value, spelling) => {
                integer(*value, spelling.as_deref(), expr.ty.scalar().unwrap_or(Scalar::Int))
            }
            ExprKind::Float(value, spelling) => {
                float(*value, spelling.as_deref(), expr.ty.scalar().unwrap_or(Scalar::Double))
            }
            // OpenCL's characters are signed, which shows only beyond ASCII.
            ExprKind::String(bytes) if !bytes.is_ascii() && expr.ty.character().is_unsigned() => {
                (format!("(__constant uchar *){}", quote(bytes)), UNARY)
            }
            ExprKind::String(bytes) => (quote(bytes), POSTFIX),
            ExprKind::Null => word("0"),
            ExprKind::Constant(id) => word(self.name_of(Definition::Constant(*id))),
            ExprKind::Local(id) => word(&self.variable(Variable::Local(*id))),
            ExprKind::Global(id) => self.global(*id),
            ExprKind::SizeOf(ty) => (format!("sizeof({})", self.type_name(ty)), POSTFIX),
            ExprKind::Unary(op, operand) => {
                let text = self.operand(operand, UNARY);
                (
                    format!("{}{}{text}", op.spelling(), if text.starts_with(['+', '-']) { " " } else { "" }),
                    UNARY,
                )
            }
            ExprKind::Binary(op, left, right) => (
                format!("{} {} {}", self.side(*op, left, 0), op.spelling(), self.side(*op, right, 1)),
                op.precedence(),
            ),
            ExprKind::Assign(op, target, value) => {
                let op = op.map_or("", BinaryOp::spelling);
                (
                    format!("{} {op}= {}", self.operand(target, UNARY), self.operand(value, ASSIGNMENT)),
                    ASSIGNMENT,
                )
            }
            ExprKind::Step { target, op, postfix: true } => {
                (format!("{}{}", self.operand(target, POSTFIX), op.spelling().repeat(2)), POSTFIX)
            }
            ExprKind::Step { target, op, .. } => {
                (format!("{}{}", op.spelling().repeat(2), self.operand(target, UNARY)), UNARY)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let (then, otherwise) =
                    (self.operand(then, CONDITIONAL + 1), self.operand(otherwise, CONDITIONAL));
                (format!("{} ? {then} : {otherwise}", self.operand(condition, CONDITIONAL + 1)), CONDITIONAL)
            }
            ExprKind::Comma(first, last) => (format!("{}, {}", self.expr(first), self.expr(last)), COMMA),
            ExprKind::Call(callee, arguments) => self.call(*callee, arguments),
            ExprKind::Field(object, index) => self.field(object, *index),
            ExprKind::Index(pointer, index) => {
                let base = if let ExprKind::Decay(array) = &pointer.kind { array } else { pointer };
                (format!("{}[{}]", at_least(self.typed_if_null(base), POSTFIX), self.expr(index)), POSTFIX)
            }
            ExprKind::Deref(pointer) => (format!("*{}", at_least(self.typed_if_null(pointer), UNARY)), UNARY),
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => self.address(expr, object),
            ExprKind::Cast { operand, .. }
                if self.type_name(&operand.ty) == self.type_name(&expr.ty)
                    && operand.ty.pointee().is_some() =>
            {
                self.piece(operand)
            }
            ExprKind::Cast { operand, implicit: true } if converts_silently(&operand.ty, &expr.ty) => {
                self.exact_if_converted(operand)
            }
            ExprKind::Cast { operand, .. } => self.cast(&expr.ty, operand),
            ExprKind::Aggregate(_) if self.is_vector(&expr.ty) => (self.initializer(expr), UNARY),
            ExprKind::Aggregate(_) => {
                (format!("({}){}", self.type_name(&expr.ty), self.initializer(expr)), POSTFIX)
            }
        }
    }

    /// An operand, in parentheses where precedence needs them or where compilers and readers expect them.
    fn side(&self, op: BinaryOp, operand: &Expr, is_right: u8) -> String {
        let piece = if op.gives_bool() { self.piece(operand) } else { self.typed_if_null(operand) };
        let is_bitwise = op.is_shift() || matches!(op, BinaryOp::BitAnd | BinaryOp::BitXor | BinaryOp::BitOr);
        let is_mixed = piece.1 != op.precedence()
            && (is_bitwise || op == BinaryOp::Or && piece.1 == BinaryOp::And.precedence());
        let is_chained = op.is_comparison() && piece.1 <= BinaryOp::Less.precedence();
        at_least(piece, if is_mixed || is_chained { UNARY } else { op.precedence() + is_right })
    }

    pub(crate) fn variable(&self, variable: Variable) -> kport_syntax::Symbol {
        self.scopes.name(variable).expect("a variable is declared before it is used")
    }

    /// Whether the function in hand has a pointer to this variable rather than the variable.
    pub(crate) fn is_passed(&self, id: GlobalId) -> bool {
        let storage = self.module[id].storage;
        !(self.inventory.defines(storage) || storage == Storage::Shared && self.owns_shared)
    }

    fn global(&self, id: GlobalId) -> Piece {
        if self.inventory.defines(self.module[id].storage) {
            return (self.name_of(Definition::Table(id)).into(), POSTFIX);
        }
        let name = self.variable(Variable::Global(id));
        // An array is passed as a pointer to its first element, which is indexed in the same way.
        if self.is_passed(id) && !self.module[id].ty.is_array() {
            (format!("*{name}"), UNARY)
        } else {
            (name.to_string(), POSTFIX)
        }
    }

    fn field(&self, object: &Expr, index: usize) -> Piece {
        let record = object.ty.record().expect("only records have fields");
        let name = self.names.field(self.module, record, index);
        let text = match &object.kind {
            ExprKind::Deref(pointer) if !self.is_vector(&object.ty) => {
                format!("{}->{name}", at_least(self.typed_if_null(pointer), POSTFIX))
            }
            _ => format!("{}.{name}", self.operand(object, POSTFIX)),
        };
        (text, POSTFIX)
    }

    fn is_vector(&self, ty: &Type) -> bool {
        !self.names.is_cuda() && ty.record().is_some_and(|record| self.module[record].spelling.is_some())
    }

    fn address(&self, address: &Expr, object: &Expr) -> Piece {
        let recast = |text: String| (format!("({}){text}", self.type_name(&address.ty)), UNARY);
        let plain = match (&address.kind, &object.kind) {
            (ExprKind::Decay(_), _) => self.piece(object),
            // OpenCL gives the lane of a vector no address.
            (_, ExprKind::Field(vector, lane)) if self.is_vector(&vector.ty) => {
                return (
                    format!("{} + {lane}", recast(format!("&{}", self.operand(vector, UNARY))).0),
                    BinaryOp::Add.precedence(),
                );
            }
            (_, ExprKind::Global(id)) if self.is_passed(*id) => {
                let name = self.variable(Variable::Global(*id)).to_string();
                return if object.ty.is_array() { recast(name) } else { (name, POSTFIX) };
            }
            _ => (format!("&{}", self.operand(object, UNARY)), UNARY),
        };
        let is_byte = object.ty.innermost_element().is_bool()
            && object.any(|part| matches!(part.kind, ExprKind::Field(..) | ExprKind::Local(_)));
        if is_byte && !matches!(object.root().kind, ExprKind::Global(_)) {
            recast(at_least(plain, UNARY))
        } else {
            plain
        }
    }

    fn call(&self, id: FunctionId, arguments: &[Expr]) -> Piece {
        let callee = &self.module[id];
        let Some(spelling) = callee.spelling else {
            let passes = !self.names.is_cuda() || self.names.is_program();
            let passed = self.inventory.passed[&id].iter().filter(|_| passes).map(|&global| {
                let takes_address = !self.is_passed(global) && !self.module[global].ty.is_array();
                format!("{}{}", if takes_address { "&" } else { "" }, self.variable(Variable::Global(global)))
            });
            let own = arguments
                .iter()
                .enumerate()
                .map(|(index, argument)| self.argument(argument, callee.parameters().get(index)));
            let arguments: Vec<_> = own.chain(passed).collect();
            return (
                format!("{}({})", self.name_of(Definition::Function(id)), arguments.join(", ")),
                POSTFIX,
            );
        };
        if spelling.starts_with("KP_") && arguments.is_empty() && !spelling.contains('(') {
            // A macro of a derived kernel, whose value has its own parentheses.
            return (spelling.to_string(), POSTFIX);
        }
        if !spelling.contains(['(', '$']) {
            let arguments: Vec<_> = arguments.iter().map(|argument| self.exact_expr(argument)).collect();
            return (format!("{spelling}({})", arguments.join(", ")), POSTFIX);
        }
        let is_local = arguments.first().is_some_and(|first| first.ty.spaces() == Spaces::LOCAL);
        let spelling = spelling.replace("($L)", if is_local { "true" } else { "false" });
        let mut pieces = spelling.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (index, rest) = (usize::from(piece.as_bytes()[0] - b'0'), &piece[1..]);
            let stands_alone = text.trim_end().ends_with(['(', ',']) && rest.starts_with([')', ',']);
            text += &at_least(self.exact(&arguments[index]), if stands_alone { ASSIGNMENT } else { UNARY });
            text += rest;
        }
        (
            text,
            if spelling.starts_with(|first: char| first.is_alphabetic() || first == ':') {
                POSTFIX
            } else {
                UNARY
            },
        )
    }

    /// A value where C allows a list in braces.
    pub(crate) fn initializer(&self, value: &Expr) -> String {
        if self.names.is_cuda() {
            return self.cuda_initializer(value);
        }
        let ExprKind::Aggregate(parts) = &value.kind else { return self.operand(value, ASSIGNMENT) };
        let fields = value.ty.record().map_or(&[][..], |record| &self.module[record].fields);
        let mut listed: Vec<_> = parts.iter().map(|part| self.initializer(part)).collect();
        if self.is_vector(&value.ty) {
            listed.resize(if parts.is_empty() { 1 } else { fields.len() }, "0".into());
            return format!("({})({})", self.type_name(&value.ty), listed.join(", "));
        }
        if listed.is_empty() {
            let first = fields.first().map(|field| &field.ty).or(value.ty.element());
            listed.push(
                first
                    .filter(|ty| ty.scalar().is_none())
                    .map_or_else(|| "0".into(), |ty| self.initializer(&Expr::zero(ty, value.at))),
            );
        }
        format!("{{{}}}", listed.join(", "))
    }
}

fn converts_silently(from: &Type, to: &Type) -> bool {
    match from.pointee().zip(to.pointee()) {
        Some((source, target)) => {
            from.spaces() == to.spaces()
                && (source.kind == target.kind && !source.is_array() || target.is_void())
        }
        None => from.scalar().is_some() && to.scalar().is_some(),
    }
}

fn integer(value: i128, spelling: Option<&str>, ty: Scalar) -> Piece {
    let suffix = match (ty.size(), ty.is_unsigned()) {
        (8, true) => "ul",
        (8, false) => "l",
        (4, true) => "u",
        _ => "",
    };
    let text = match spelling {
        Some(character) if character.starts_with('\'') && character.is_ascii() => character.to_owned(),
        Some(number) if !number.starts_with('\'') && !number.to_lowercase().starts_with("0b") => {
            number.replace('\'', "").replace("ll", "l").replace("LL", "L")
        }
        _ if ty == Scalar::Bool => (value != 0).to_string(),
        _ if ty.size() >= 4 && value < 0 && ty.wrap(-value) == value => {
            format!("({}{suffix} - 1)", value + 1)
        }
        _ => format!("{value}{suffix}"),
    };
    let precedence = if text.starts_with('-') { UNARY } else { POSTFIX };
    (text, precedence)
}

fn float(value: f64, spelling: Option<&str>, ty: Scalar) -> Piece {
    let widen = if ty == Scalar::Double { "(double)" } else { "" };
    let text = match spelling {
        Some(number) => number.replace('\'', "").trim_end_matches(['l', 'L']).to_owned(),
        None if value.is_nan() => format!("{widen}NAN"),
        None if value.is_infinite() => format!("{widen}{}INFINITY", if value < 0.0 { "-" } else { "" }),
        None if ty == Scalar::Float => format!("{:?}f", value as f32),
        None => format!("{value:?}"),
    };
    // A device without doubles reads a bare literal as a float. The cast makes it refuse one that would be lost.
    let is_lost = value.is_normal() && !(value as f32).is_normal();
    let text = if is_lost { format!("{widen}{text}") } else { text };
    let precedence = if text.starts_with(['-', '(']) { UNARY } else { POSTFIX };
    (text, precedence)
}

pub fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b'?' if text.ends_with('?') => text += "\\?",
            b'\n' => text += "\\n",
            b'\t' => text += "\\t",
            b' '..=b'~' => text.push(byte.into()),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text + "\""
}
