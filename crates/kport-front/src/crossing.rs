//! The layouts of the types that pass between host and device code, in a form that either side can give.

/// An index into [`Layouts::types`].
pub type TypeIndex = usize;

#[derive(Debug, Default)]
pub struct Layouts {
    pub types: Vec<TypeLayout>,
    /// For each kernel, its parameters.
    pub kernels: Vec<Vec<Crossing>>,
    /// For each device variable that host code names.
    pub variables: Vec<Crossing>,
    /// The classes that device code casts untyped memory to, each under its qualified name.
    pub casts: Vec<Crossing>,
}

/// One place at which a type passes to device code.
#[derive(Debug)]
pub struct Crossing {
    pub name: String,
    /// Its file and line.
    pub place: String,
    pub ty: TypeIndex,
}

#[derive(Debug, Default)]
pub struct TypeLayout {
    pub name: String,
    /// `None` for `void`, for a function, and for a type that is incomplete on this side.
    pub size: Option<u64>,
    pub form: Form,
}

#[derive(Debug, Default)]
pub enum Form {
    /// Nothing but its size is known.
    #[default]
    Opaque,
    Integer,
    Float,
    /// A reference too.
    Pointer(TypeIndex),
    Array(TypeIndex),
    /// With the members of its bases and of its anonymous structs and unions.
    Record(Vec<MemberLayout>),
}

#[derive(Debug)]
pub struct MemberLayout {
    pub name: String,
    pub bit_offset: u64,
    /// The width of a bit-field.
    pub bits: Option<u64>,
    pub ty: TypeIndex,
}
