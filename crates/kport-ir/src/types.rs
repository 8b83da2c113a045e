//! Types.

use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::{AliasId, Expr, Qualifiers, RecordId};

/// The arithmetic types, in the order of their conversion rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    /// C++'s `char` where the host's is signed, and OpenCL's.
    Char,
    /// C++'s `char` where the host's is unsigned, as on Arm. It is still another type than `unsigned char`.
    UnsignedPlainChar,
    SignedChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    /// In OpenCL C alone: CUDA's `__half` is a class.
    Half,
    Float,
    Double,
}

use Scalar::*;

/// Each scalar with its C++ name, its OpenCL name and its size, in the order of the enum.
const SCALARS: [(Scalar, &str, &str, u64); 16] = [
    (Bool, "bool", "bool", 1),
    (Char, "char", "char", 1),
    (UnsignedPlainChar, "char", "uchar", 1),
    (SignedChar, "signed char", "char", 1),
    (UChar, "unsigned char", "uchar", 1),
    (Short, "short", "short", 2),
    (UShort, "unsigned short", "ushort", 2),
    (Int, "int", "int", 4),
    (UInt, "unsigned int", "uint", 4),
    (Long, "long", "long", 8),
    (ULong, "unsigned long", "ulong", 8),
    (LongLong, "long long", "long", 8),
    (ULongLong, "unsigned long long", "ulong", 8),
    (Half, "half", "half", 2),
    (Float, "float", "float", 4),
    (Double, "double", "double", 8),
];

impl Scalar {
    pub fn from_cpp_name(name: &str) -> Option<Self> {
        SCALARS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn unsigned_of_size(size: u64) -> Option<Self> {
        [UChar, UShort, UInt, ULong].into_iter().find(|scalar| scalar.size() == size)
    }

    pub fn cpp_name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn opencl_name(self) -> &'static str {
        SCALARS[self as usize].2
    }

    pub fn size(self) -> u64 {
        SCALARS[self as usize].3
    }

    pub fn bits(self) -> u32 {
        8 * self.size() as u32
    }

    pub fn is_float(self) -> bool {
        self >= Half
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Bool | UnsignedPlainChar | UChar | UShort | UInt | ULong | ULongLong)
    }

    pub fn promoted(self) -> Self {
        self.max(Int)
    }

    /// The result of the usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        match (self.min(other), self.max(other).promoted()) {
            (ULong, LongLong) => ULongLong,
            (_, higher) => higher,
        }
    }

    /// Converts an integer to this type.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        match self {
            Bool => (value != 0).into(),
            _ if self.is_unsigned() => ((value << unused) as u128 >> unused) as i128,
            _ => (value << unused) >> unused,
        }
    }
}

/// The address spaces that a pointer may point into. Empty until they are inferred.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spaces(u8);

impl Spaces {
    pub const UNKNOWN: Self = Spaces(0);
    pub const GLOBAL: Self = Spaces(1);
    pub const LOCAL: Self = Spaces(2);
    pub const CONSTANT: Self = Spaces(4);
    pub const PRIVATE: Self = Spaces(8);
    /// Held as an integer even with one space, because OpenCL allows no pointer where this one is stored.
    pub const OPAQUE: Self = Spaces(16);
    pub const ANY: Self = Spaces(31);
    /// During inference alone: the pointer may be null.
    pub const NULLABLE: Self = Spaces(32);

    pub fn union(self, other: Self) -> Self {
        Spaces(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Spaces(self.0 & !other.0)
    }

    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the pointer is an integer that carries its space in its top byte.
    pub fn is_tagged(self) -> bool {
        self.0.count_ones() > 1
    }

    /// Each single space, with global memory last.
    pub fn each(self) -> impl DoubleEndedIterator<Item = Self> {
        [Self::LOCAL, Self::CONSTANT, Self::PRIVATE, Self::GLOBAL]
            .into_iter()
            .filter(move |&space| self.includes(space))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::GLOBAL | Self::UNKNOWN => "global",
            Self::LOCAL => "local",
            Self::CONSTANT => "constant",
            Self::PRIVATE => "private",
            _ => "any",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Length {
    /// 0 when the length is not given.
    pub value: u64,
    /// The expression, when it names constants that should stay symbolic.
    pub spelled: Option<Rc<Expr>>,
}

impl From<u64> for Length {
    fn from(value: u64) -> Self {
        Length { value, spelled: None }
    }
}

impl PartialEq for Length {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Eq for Length {}

impl Hash for Length {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    /// The number tells enums apart; they print as their underlying type.
    Enum(u32, Scalar),
    Pointer(Rc<Type>, Spaces),
    Array(Rc<Type>, Length),
    Record(RecordId),
    Null,
    /// In the front end alone. True for `&&`.
    Reference(Rc<Type>, bool),
    /// In the front end alone, where a pointer to one can be a template parameter.
    Function,
}

/// An array's qualifiers are kept on its element.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    qualifiers: Qualifiers,
    /// The typedef that the source used. It is no part of the type's identity.
    pub alias: Option<AliasId>,
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.is_const() == other.is_const()
            && self.is_volatile() == other.is_volatile()
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Type { kind, qualifiers: Qualifiers::default(), alias: None }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Kind::Scalar(scalar).into()
    }
}

impl From<RecordId> for Type {
    fn from(record: RecordId) -> Self {
        Kind::Record(record).into()
    }
}

impl Type {
    pub fn void() -> Self {
        Kind::Void.into()
    }

    /// The characters of a string literal that has this type, before or after its decay to a pointer.
    pub fn character(&self) -> Scalar {
        self.element().or(self.pointee()).and_then(Type::scalar).unwrap_or(Char)
    }

    pub fn pointer(self) -> Self {
        self.pointer_in(Spaces::UNKNOWN)
    }

    pub fn pointer_in(self, spaces: Spaces) -> Self {
        Kind::Pointer(Rc::new(self), spaces).into()
    }

    pub fn array(self, length: impl Into<Length>) -> Self {
        Kind::Array(Rc::new(self), length.into()).into()
    }

    /// A reference to this type; references to references collapse.
    pub fn reference(self, rvalue: bool) -> Self {
        match self.kind {
            Kind::Reference(inner, inner_rvalue) => Kind::Reference(inner, rvalue && inner_rvalue).into(),
            _ => Kind::Reference(Rc::new(self), rvalue).into(),
        }
    }

    pub fn with_kind(&self, kind: Kind) -> Self {
        Type { kind, qualifiers: self.qualifiers, alias: self.alias }
    }

    /// The type without its typedef's name and `restrict`, neither of which belongs in a template argument.
    pub fn kind_and_qualifiers(&self) -> Self {
        Type {
            kind: self.kind.clone(),
            qualifiers: Qualifiers { is_restrict: false, ..self.qualifiers },
            alias: None,
        }
    }

    pub fn qualifiers(&self) -> Qualifiers {
        self.innermost_element().qualifiers
    }

    pub fn with_qualifiers(&self, qualifiers: Qualifiers) -> Self {
        match &self.kind {
            Kind::Array(element, length) => element.with_qualifiers(qualifiers).array(length.clone()),
            Kind::Reference(..) => self.clone(),
            _ => Type { qualifiers, ..self.clone() },
        }
    }

    pub fn qualified(&self, added: Qualifiers) -> Self {
        let own = self.qualifiers();
        self.with_qualifiers(Qualifiers {
            is_const: own.is_const || added.is_const,
            is_volatile: own.is_volatile || added.is_volatile,
            is_restrict: own.is_restrict || added.is_restrict && self.pointee().is_some(),
            space: added.space.or(own.space),
        })
    }

    pub fn with_const(&self, is_const: bool) -> Self {
        self.with_qualifiers(Qualifiers { is_const, ..self.qualifiers() })
    }

    pub fn unqualified(&self) -> Self {
        self.with_qualifiers(Qualifiers::default())
    }

    pub fn is_const(&self) -> bool {
        self.qualifiers().is_const
    }

    pub fn is_volatile(&self) -> bool {
        self.qualifiers().is_volatile
    }

    pub fn is_void(&self) -> bool {
        self.kind == Kind::Void
    }

    pub fn is_bool(&self) -> bool {
        self.kind == Kind::Scalar(Bool)
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.kind, Kind::Reference(..))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::Array(..))
    }

    pub fn is_float(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_float)
    }

    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Kind::Scalar(scalar) | Kind::Enum(_, scalar) = self.kind { Some(scalar) } else { None }
    }

    pub fn record(&self) -> Option<RecordId> {
        if let Kind::Record(record) = self.kind { Some(record) } else { None }
    }

    pub fn pointee(&self) -> Option<&Type> {
        if let Kind::Pointer(pointee, _) = &self.kind { Some(pointee) } else { None }
    }

    pub fn spaces(&self) -> Spaces {
        if let Kind::Pointer(_, spaces) = self.kind { spaces } else { Spaces::UNKNOWN }
    }

    pub fn element(&self) -> Option<&Type> {
        if let Kind::Array(element, _) = &self.kind { Some(element) } else { None }
    }

    pub fn innermost_element(&self) -> &Type {
        self.element().map_or(self, Type::innermost_element)
    }

    pub fn without_reference(&self) -> &Type {
        if let Kind::Reference(inner, _) = &self.kind { inner } else { self }
    }

    /// The type of a value read from an object of this type.
    pub fn decayed(&self) -> Self {
        self.element().map_or_else(|| self.unqualified(), |element| element.clone().pointer())
    }

    /// How a variable of this type is stored: a reference is a pointer.
    pub fn stored(&self) -> Self {
        match &self.kind {
            Kind::Reference(inner, _) => inner.stored().pointer(),
            Kind::Null => Type::void().pointer(),
            _ => self.clone(),
        }
    }
}
