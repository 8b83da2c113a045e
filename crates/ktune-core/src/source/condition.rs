//! Integer constant expressions, for `#if` and array lengths.

const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const MAX_TOKENS: usize = 1000;

/// `word` gives an identifier's value.
pub fn evaluate(tokens: &[&str], word: &dyn Fn(&str) -> Option<i64>) -> Option<i64> {
    // The length bounds the depth of recursion.
    let mut parser = Parser { tokens: (tokens.len() <= MAX_TOKENS).then_some(tokens)?, word };
    let value = parser.choice()?;
    parser.tokens.is_empty().then_some(value)
}

struct Parser<'a> {
    tokens: &'a [&'a str],
    word: &'a dyn Fn(&str) -> Option<i64>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.tokens.split_off_first().copied()
    }

    fn choice(&mut self) -> Option<i64> {
        let test = self.binary(0)?;
        if self.tokens.first() != Some(&"?") {
            return Some(test);
        }
        self.next();
        let yes = self.choice()?;
        self.next().filter(|&token| token == ":")?;
        let no = self.choice()?;
        Some(if test != 0 { yes } else { no })
    }

    fn binary(&mut self, least: usize) -> Option<i64> {
        let mut left = self.unary()?;
        while let Some(&operator) = self.tokens.first()
            && let Some(level) = LEVELS.iter().position(|level| level.contains(&operator))
            && level >= least
        {
            self.next();
            left = apply(operator, left, self.binary(level + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<i64> {
        match self.next()? {
            "!" => Some((self.unary()? == 0).into()),
            "~" => Some(!self.unary()?),
            "-" => Some(self.unary()?.wrapping_neg()),
            "+" => self.unary(),
            "(" => self.choice().filter(|_| self.next() == Some(")")),
            "true" => Some(1),
            "false" => Some(0),
            token if token.starts_with(|c: char| c.is_ascii_digit()) => integer(token),
            token => (self.word)(token),
        }
    }
}

fn integer(token: &str) -> Option<i64> {
    let digits = token.to_lowercase().replace('\'', "");
    let (digits, radix) = match digits.trim_end_matches(['u', 'l']) {
        digits if digits.starts_with("0x") => (&digits[2..], 16),
        digits if digits.starts_with("0b") => (&digits[2..], 2),
        digits if digits.starts_with('0') => (digits, 8),
        digits => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
}

fn apply(operator: &str, left: i64, right: i64) -> i64 {
    match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        // Division by zero is either in a branch that is not taken, or the compiler's to report.
        "/" => left.checked_div(right).unwrap_or(0),
        _ => left.checked_rem(right).unwrap_or(0),
    }
}
