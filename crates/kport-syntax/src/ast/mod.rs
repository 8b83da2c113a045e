//! The syntax tree. Names are not resolved, and function bodies are parsed only when something asks for them.

mod operator;

use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::rc::Rc;

pub use operator::{BinaryOp, UnaryOp};

use crate::parse::NameScope;
use crate::preprocess::MacroId;
use crate::{At, Diagnostic, Result, Symbol};

/// The name given to constructors, which no identifier can collide with.
pub const CONSTRUCTOR: &str = "(constructor)";
pub const DESTRUCTOR: &str = "(destructor)";
pub const CONVERSION: &str = "(conversion)";

/// The template parameter that stands for the `auto` of the parameter at `at`.
pub fn invented_name(at: At) -> Symbol {
    format!("(auto {})", at.0).as_str().into()
}

/// The name under which the deduction guides of a class template are declared.
pub fn guide_name(class: Symbol) -> Symbol {
    format!("(guide {class})").as_str().into()
}

#[derive(Clone, Debug)]
pub struct Name {
    /// Starts with `::`.
    pub rooted: bool,
    /// Starts with `decltype(…)::`.
    pub of_type: Option<Rc<Expr>>,
    pub segments: Vec<Segment>,
    pub at: At,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: Symbol,
    pub arguments: Option<Vec<TemplateArgument>>,
}

impl Name {
    pub fn plain(name: Symbol, at: At) -> Self {
        Name { rooted: false, of_type: None, segments: vec![Segment { name, arguments: None }], at }
    }

    pub fn last(&self) -> &Segment {
        self.segments.last().expect("a name has a segment")
    }

    pub fn is_qualified(&self) -> bool {
        self.rooted || self.of_type.is_some() || self.segments.len() > 1
    }

    /// How many of its qualifiers have template arguments.
    pub fn outer_instances(&self) -> usize {
        self.segments.iter().rev().skip(1).filter(|outer| outer.arguments.is_some()).count()
    }

    /// The identifier, if the name is nothing more.
    pub fn as_plain(&self) -> Option<Symbol> {
        (!self.is_qualified() && self.last().arguments.is_none()).then(|| self.last().name)
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let names: Vec<_> = self.segments.iter().map(|segment| segment.name.as_str()).collect();
        formatter.write_str(&names.join("::"))
    }
}

/// A bare name may be parsed as either kind; what it resolves to decides.
#[derive(Clone, Debug)]
pub enum TemplateArgument {
    Type(Type),
    Value(Rc<Expr>),
    Expansion(Box<TemplateArgument>, Pattern),
}

/// The tokens before a `...`, among which its packs are named.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub start: At,
    pub end: At,
}

#[derive(Clone, Debug)]
pub enum Type {
    /// A fundamental type, in its canonical spelling, such as `unsigned long`.
    Fundamental(&'static str),
    Named(Name),
    /// `struct name`, which also finds a type hidden by a variable, and declares one that is new.
    Tagged(Name),
    Auto,
    DecltypeAuto,
    Decltype(Rc<Expr>),
    Qualified(Box<Type>, Qualifiers),
    Pointer(Box<Type>),
    Reference {
        to: Box<Type>,
        rvalue: bool,
    },
    Array(Box<Type>, Option<Rc<Expr>>),
    /// `member class::*`
    MemberPointer {
        member: Box<Type>,
        class: Name,
    },
    Function(Rc<Signature>),
    /// In a declaration that could not be read, for this reason.
    Unread(Rc<Diagnostic>),
}

impl Type {
    /// Puts `name` in the place of `auto`, so that it can be deduced like a template parameter.
    pub fn replace_auto(&mut self, name: &Name) -> bool {
        match self {
            Type::Auto => {
                *self = Type::Named(name.clone());
                true
            }
            Type::Qualified(inner, _) | Type::Pointer(inner) | Type::Reference { to: inner, .. } => {
                inner.replace_auto(name)
            }
            _ => false,
        }
    }

    /// The type under all qualifiers, pointers, references and arrays.
    pub fn innermost(&self) -> &Type {
        match self {
            Type::Qualified(inner, _)
            | Type::Pointer(inner)
            | Type::Reference { to: inner, .. }
            | Type::Array(inner, _) => inner.innermost(),
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<Space>,
}

/// OpenCL's qualifiers: the address space of an object, or the access to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Global,
    Local,
    Constant,
    Private,
    Generic,
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    pub qualifiers: Qualifiers,
    /// For a method with `&` or `&&` after its parameters, whether it is for rvalues.
    pub for_rvalues: Option<bool>,
    /// The `requires` clause after the parameters.
    pub constraint: Option<Rc<Expr>>,
    /// The condition of its `noexcept`.
    pub never_throws: Option<Rc<Expr>>,
}

impl Signature {
    pub fn giving(result: Type) -> Self {
        let (parameters, qualifiers) = Default::default();
        Signature {
            result,
            parameters,
            variadic: false,
            qualifiers,
            for_rvalues: None,
            constraint: None,
            never_throws: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub default: Option<Rc<Expr>>,
    pub pack: Option<Pattern>,
    /// The one before its `auto`.
    pub concept: Option<Name>,
    pub at: At,
}

impl Parameter {
    pub fn of_type(ty: Type, at: At) -> Self {
        Parameter { name: None, ty, default: None, pack: None, concept: None, at }
    }
}

#[derive(Clone, Debug)]
pub struct TemplateParameter {
    pub name: Symbol,
    pub kind: TemplateParameterKind,
    pub default: Option<TemplateArgument>,
    pub pack: bool,
    /// Its own concept. The last parameter has the `requires` clause too.
    pub constraints: Vec<Rc<Expr>>,
}

#[derive(Clone, Debug)]
pub enum TemplateParameterKind {
    Type,
    Value(Type),
    Template,
}

pub type TemplateHead = Rc<[TemplateParameter]>;

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub device: bool,
    pub host: bool,
    pub kernel: bool,
    pub shared: bool,
    pub constant: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub c_linkage: bool,
    pub is_constexpr: bool,
    pub is_concept: bool,
    pub is_typedef: bool,
    pub is_virtual: bool,
    pub is_explicit: bool,
    /// The operand of `explicit(…)`.
    pub explicit_if: Option<Rc<Expr>>,
    pub is_inline: bool,
    pub shares_address: bool,
    pub is_friend: bool,
    pub is_mutable: bool,
    pub force_inline: bool,
    pub packed: bool,
    pub alignment: Vec<TemplateArgument>,
    pub launch_bounds: Vec<Rc<Expr>>,
    /// OpenCL's `reqd_work_group_size` and `intel_reqd_sub_group_size`.
    pub work_group_size: Vec<Rc<Expr>>,
    pub sub_group_size: Option<Rc<Expr>>,
    /// `__opencl("…")` in a built-in header: how OpenCL spells this function or type.
    pub spelling: Option<Symbol>,
    /// `__role(…)` in a built-in header: what the translator must know about this declaration.
    pub role: Option<Symbol>,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    /// An unnamed namespace is an inline one with an empty name.
    Namespace {
        name: Symbol,
        inline: bool,
        members: Vec<Declaration>,
        at: At,
    },
    NamespaceAlias(Symbol, Name),
    UsingNamespace(Name),
    Using(Name),
    /// `using Bases::name...;`
    UsingEach(Name, Pattern),
    Alias(Rc<Alias>),
    Class(Rc<Class>),
    Enum(Rc<Enum>),
    Function(Rc<Function>),
    /// `template void f<int>(int *);`
    Instantiation(Rc<Function>),
    /// `template class Solver<float>;`
    ClassInstantiation(Name),
    Variable(Rc<Variable>),
    /// `auto [a, b] = value;`
    Bindings(Rc<Variable>, Vec<Symbol>),
    StaticAssert(Rc<Expr>, Option<String>),
    Unparsed(Rc<Unparsed>),
}

/// A declaration that could not be read. It is an error only if device code needs it.
#[derive(Debug)]
pub struct Unparsed {
    pub error: Box<Diagnostic>,
    pub tokens: Pattern,
    pub has_kernel: bool,
    pub has_device_code: bool,
    pub has_parameters: bool,
    /// The name and the number of parameters, if it is a device function, so that no other overload takes its calls.
    pub outline: Option<Rc<Function>>,
}

#[derive(Debug)]
pub struct Alias {
    pub name: Symbol,
    pub ty: Type,
    pub template: Option<TemplateHead>,
    pub alignment: Vec<TemplateArgument>,
    pub at: At,
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    /// For an unnamed class, whose `name` is made up: the typedef that names it, or the empty string.
    pub stands_for: Option<Symbol>,
    pub is_union: bool,
    pub template: Option<TemplateHead>,
    /// The heads of the class templates in its name, as in `Outer<T>::Inner`.
    pub outer_templates: Vec<TemplateHead>,
    pub attributes: Attributes,
    pub bases: Vec<TemplateArgument>,
    /// `None` in a forward declaration.
    pub members: Option<Vec<Declaration>>,
    /// Has private or protected data, or virtual bases.
    pub hides_data: bool,
    /// The access of the bases and members from each position on.
    pub access: Vec<(At, Access)>,
    /// The words with which its `friend` declarations start.
    pub friends: Vec<Symbol>,
    pub start: At,
}

impl Class {
    pub fn access_at(&self, at: At) -> Access {
        self.access.iter().rfind(|(from, _)| *from <= at).map_or(Access::Public, |(_, access)| *access)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Public,
    Protected,
    Private,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Symbol,
    pub scoped: bool,
    pub underlying: Option<Type>,
    pub enumerators: Vec<(Symbol, Option<Expr>, At)>,
    pub at: At,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    /// One head for each enclosing class template named in `name`, then the function's own.
    pub templates: Vec<TemplateHead>,
    pub signature: Rc<Signature>,
    pub attributes: Attributes,
    pub definition: Definition,
    pub start: At,
}

#[derive(Debug)]
pub enum Definition {
    Elsewhere,
    Body(Rc<LazyBody>),
    Defaulted,
    Deleted,
}

#[derive(Debug)]
pub struct LazyBody {
    pub tokens: Pattern,
    pub(crate) scope: Rc<NameScope>,
    pub(crate) parsed: OnceCell<Result<Rc<Body>>>,
}

#[derive(Debug)]
pub struct Body {
    pub member_initializers: Vec<MemberInitializer>,
    pub statements: Vec<Statement>,
}

#[derive(Debug)]
pub struct MemberInitializer {
    pub name: Name,
    pub initializer: Initializer,
    /// For `Bases(arguments)...`.
    pub pack: Option<Pattern>,
}

#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    pub templates: Vec<TemplateHead>,
    pub ty: Type,
    pub attributes: Attributes,
    pub initializer: Option<Initializer>,
    pub bit_width: Option<Expr>,
    /// An anonymous union or struct, whose members are visible around it.
    pub transparent: bool,
    pub start: At,
}

#[derive(Debug)]
pub enum Initializer {
    /// `= value` or `= {…}`
    Copy(Expr),
    /// `(a, b)`
    Direct(Vec<Expr>),
    /// `{a, b}`
    Braced(Expr),
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub at: At,
}

#[derive(Debug)]
pub enum StatementKind {
    Empty,
    Comment { text: Symbol, trailing: bool },
    BlankLine,
    Expr(Expr),
    Declarations(Vec<Declaration>),
    Block(Vec<Statement>),
    If { is_constexpr: bool, head: Head, then: Box<Statement>, otherwise: Option<Box<Statement>> },
    Switch(Head, Box<Statement>),
    Case(Option<Expr>),
    While(Head, Box<Statement>),
    DoWhile(Box<Statement>, Expr),
    For { init: Box<Statement>, condition: Option<Expr>, step: Option<Expr>, body: Box<Statement> },
    RangeFor { variable: Declaration, range: Expr, body: Box<Statement> },
    Unroll(Option<Expr>, Box<Statement>),
    Break,
    Continue,
    Return(Option<Expr>),
    Goto(Symbol),
    Label(Symbol),
    Asm(Asm),
}

/// What stands in the parentheses of `if`, `switch` and `while`.
#[derive(Debug)]
pub struct Head {
    pub setup: Vec<Statement>,
    pub condition: Expr,
}

#[derive(Debug)]
pub struct Asm {
    pub text: String,
    pub volatile: bool,
    pub outputs: Vec<(String, Expr)>,
    pub inputs: Vec<(String, Expr)>,
    pub clobbers: Vec<String>,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub at: At,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CastKind {
    CStyle,
    Static,
    /// `reinterpret_cast` or `const_cast`.
    Reinterpret,
}

#[derive(Debug)]
pub enum ExprKind {
    Number(Symbol),
    Character(Symbol),
    String(Vec<u8>),
    Bool(bool),
    Null,
    This,
    Name(Name),
    /// The expansion of a macro that may be a constant.
    Macro(MacroId, Box<Expr>),
    Parenthesized(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Deref(Box<Expr>),
    AddressOf(Box<Expr>),
    Step {
        operand: Box<Expr>,
        op: BinaryOp,
        postfix: bool,
    },
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Comma(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    /// `kernel<<<…>>>(arguments)`
    Launch(Box<Launch>),
    Index(Box<Expr>, Box<Expr>),
    Member {
        object: Box<Expr>,
        arrow: bool,
        name: Name,
    },
    Cast(CastKind, Type, Box<Expr>),
    /// `T(a, b)`, `T{a, b}` or `(T){a, b}`
    Construct(Type, Box<Initializer>),
    List(Vec<Expr>),
    /// `.field = value` in a list.
    Designated(Symbol, Box<Expr>),
    /// `[index] = value` in a list of C.
    DesignatedIndex(Box<Expr>, Box<Expr>),
    SizeOf(Box<TemplateArgument>),
    AlignOf(Box<TemplateArgument>),
    SizeOfPack(Symbol),
    Noexcept(Box<Expr>),
    /// `__is_enum(T)` and the like, on which `<type_traits>` is built.
    Trait(Symbol, Vec<TemplateArgument>),
    Expansion(Box<Expr>, Pattern),
    /// GNU C's `({ … })`, in OpenCL alone.
    Statements(Vec<Statement>),
    Fold(Box<Fold>),
    Lambda(Box<Lambda>),
    /// `requires (parameters) { … }`, with its parameters as those of a function.
    Requires(Rc<Function>, Vec<Requirement>),
    /// `object.*pointer`; for `->*` the object is a `Deref`.
    PointedMember(Box<Expr>, Box<Expr>),
    New(Box<New>),
    /// True for `delete[]`.
    Delete(Box<Expr>, bool),
    /// Valid in host code alone; the text names it.
    HostOnly(&'static str),
}

#[derive(Debug)]
pub enum Requirement {
    Type(Type),
    Valid(Expr),
    Holds(Expr),
}

/// `new (placement) T[length] initializer`
#[derive(Debug)]
pub struct New {
    pub placement: Vec<Expr>,
    pub ty: Type,
    pub length: Option<Expr>,
    pub initializer: Option<Initializer>,
}

/// `(left op ... op right)`, where one side holds the packs and the other may be missing.
#[derive(Debug)]
pub struct Fold {
    pub op: Symbol,
    pub left: Option<(Expr, Pattern)>,
    pub right: Option<(Expr, Pattern)>,
}

#[derive(Debug)]
pub struct Lambda {
    /// Whether names that are not listed are captured by reference; `None` if they are not captured.
    pub default_by_reference: Option<bool>,
    pub captures: Vec<Capture>,
    pub function: Rc<Function>,
}

#[derive(Debug)]
pub struct Capture {
    pub name: Symbol,
    pub by_reference: bool,
    pub value: Option<Expr>,
    pub at: At,
}

#[derive(Debug)]
pub struct Launch {
    pub kernel: Expr,
    /// `None` if it could not be read, which matters only in device code.
    pub configuration: Option<Vec<Expr>>,
    pub arguments: Vec<Expr>,
}
