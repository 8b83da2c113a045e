//! What a strategy knows of the space that it searches.

/// One index into each dimension's values.
pub type Point = Vec<usize>;

/// A value of a dimension. Numbers are ordered; the others are merely different.
#[derive(Clone, Debug, PartialEq)]
pub enum Level {
    Number(f64),
    Bool(bool),
    Text(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub name: String,
    pub values: Vec<Level>,
}

/// A constrained grid. It may hold billions of points, so nothing lists them.
pub trait Domain {
    fn dimensions(&self) -> &[Dimension];

    /// Whether a complete point meets every constraint.
    fn is_valid(&self, point: &[usize]) -> bool;

    /// `false` if no valid point starts with `prefix`, which lets a search skip them all.
    ///
    /// Every shorter prefix has already passed, so it is enough to check the constraints whose
    /// last dimension is the prefix's last. `true` is always a correct answer.
    fn allows_prefix(&self, _prefix: &[usize]) -> bool {
        true
    }
}

/// The same kernel's results on one other device or at one other size.
#[derive(Clone, Debug, Default)]
pub struct Prior {
    /// Points of the searched domain, valid there or not, with their times; `None` is a failure.
    pub results: Vec<(Point, Option<f64>)>,
}
