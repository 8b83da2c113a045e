//! A count as a polynomial in the problem's size, found from its values at a few sizes.

/// The sizes that are sampled are multiples of this, which the usual blocks and tiles divide.
pub const UNIT: i128 = 4096 * 9 * 25 * 7;
const MAX_DEGREE: usize = 4;

/// The coefficients from the constant up, each as a numerator and a denominator. None at the end is 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula(Vec<(i128, i128)>);

impl Formula {
    pub fn constant(value: i128) -> Self {
        Self(vec![(value, 1)])
    }

    /// The size divided by `divisor`.
    pub fn share(divisor: i128) -> Self {
        Self(vec![(0, 1), (1, divisor)])
    }

    /// `None` if `count` is no polynomial of a low degree.
    pub fn through(count: impl Fn(i128) -> Option<i128>) -> Option<Self> {
        let mut values: Vec<i128> =
            (1..=MAX_DEGREE as i128 + 2).map(|step| count(step * UNIT)).collect::<Option<_>>()?;
        let mut coefficients = vec![(0, 1); MAX_DEGREE + 1];
        // The differences of order d of a polynomial of degree d are d! times its leading coefficient.
        for degree in (0..=MAX_DEGREE).rev() {
            let differences = (0..degree)
                .fold(values.clone(), |row, _| row.windows(2).map(|pair| pair[1] - pair[0]).collect());
            let factorial: i128 = (1..=degree as i128).product();
            if differences.iter().any(|&each| each != differences[0]) || differences[0] % factorial != 0 {
                return None;
            }
            let leading = differences[0] / factorial;
            values
                .iter_mut()
                .zip(1i128..)
                .for_each(|(value, step)| *value -= leading * step.pow(degree as u32));
            coefficients[degree] = reduced(leading, UNIT.pow(degree as u32));
        }
        coefficients.truncate(coefficients.iter().rposition(|&(numerator, _)| numerator != 0)? + 1);
        Some(Self(coefficients))
    }

    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    /// A stencil does not touch its grid's last corner, which is still there: `n * n - n - 1` becomes `n * n`.
    pub fn with_border(mut self) -> Self {
        if self.degree() >= 2 {
            self.0.iter_mut().filter(|term| term.0 < 0).for_each(|term| *term = (0, 1));
        }
        self
    }

    /// Whether it needs no rounding.
    pub fn is_whole(&self) -> bool {
        self.0.iter().all(|&(_, denominator)| denominator == 1)
    }

    pub fn times(&self, factor: i128) -> Self {
        Self(
            self.0.iter().map(|&(numerator, denominator)| reduced(numerator * factor, denominator)).collect(),
        )
    }

    /// Each term is rounded up.
    pub fn at(&self, size: i128) -> i128 {
        let term = |(&(numerator, denominator), degree): (&(i128, i128), u32)| {
            numerator
                .saturating_mul(size.saturating_pow(degree))
                .saturating_add(denominator - 1)
                .div_euclid(denominator)
        };
        self.0.iter().zip(0..).map(term).fold(0, i128::saturating_add)
    }

    /// As a spec's expression.
    pub fn text(&self, size: &str) -> String {
        let mut text = String::new();
        for (degree, &(numerator, denominator)) in
            self.0.iter().enumerate().rev().filter(|(_, term)| term.0 != 0)
        {
            let number = (numerator.abs() != 1 || degree == 0).then(|| numerator.abs().to_string());
            let product =
                number.iter().map(String::as_str).chain(vec![size; degree]).collect::<Vec<_>>().join(" * ");
            text += &match (numerator < 0, denominator) {
                (false, 1) => format!(" + {product}"),
                (false, _) => format!(" + cdiv({product}, {denominator})"),
                (true, 1) => format!(" - {product}"),
                (true, _) => format!(" - {product} // {denominator}"),
            };
        }
        text.trim_start_matches(" + ").into()
    }
}

fn reduced(numerator: i128, denominator: i128) -> (i128, i128) {
    let (mut common, mut rest) = (denominator, numerator.abs());
    while rest != 0 {
        (common, rest) = (rest, common % rest);
    }
    (numerator / common, denominator / common)
}
