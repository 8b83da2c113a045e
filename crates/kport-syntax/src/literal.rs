//! The values of number, character and string literals.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer { value: u64, decimal: bool, unsigned: bool, longs: u8 },
    Float { value: f64, single: bool },
}

pub fn number(spelling: &str) -> Option<Number> {
    let text = spelling.replace('\'', "").to_ascii_lowercase();
    let hex = text.strip_prefix("0x");
    if text.contains(if hex.is_some() { ['.', 'p'] } else { ['.', 'e'] }) {
        let single = text.ends_with('f');
        let digits = hex.unwrap_or(&text).strip_suffix(['f', 'l']).unwrap_or(hex.unwrap_or(&text));
        let value = match (hex, single) {
            (Some(_), true) => f64::from(hex_float(digits)? as f32),
            (Some(_), false) => hex_float(digits)?,
            (None, true) => f64::from(digits.parse::<f32>().ok()?),
            (None, false) => digits.parse().ok()?,
        };
        return Some(Number::Float { value, single });
    }
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    if !matches!(suffix, "" | "u" | "l" | "ul" | "lu" | "ll" | "ull" | "llu") {
        return None;
    }
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0b", rest)) => (2, rest),
        Some(_) if digits.starts_with('0') => (8, digits),
        _ => (10, digits),
    };
    Some(Number::Integer {
        value: u64::from_str_radix(digits, radix).ok()?,
        decimal: radix == 10,
        unsigned: suffix.contains('u'),
        longs: suffix.matches('l').count() as u8,
    })
}

fn hex_float(digits: &str) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let bits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    // In two steps, since the whole power of two may underflow although the product does not.
    Some(bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The bytes of a string or character literal, without its quotes.
pub fn unescape(spelling: &str) -> Vec<u8> {
    if !spelling.starts_with(['"', '\'']) {
        let raw = spelling.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')'));
        return raw.map_or_else(Vec::new, |(text, _)| text.into());
    }
    let mut rest = &spelling.as_bytes()[1..spelling.len() - 1];
    let mut bytes = Vec::new();
    while let [first, tail @ ..] = rest {
        let (byte, tail) = match (first, tail) {
            (b'\\', [b'x', digits @ ..]) => numeric_escape(digits, 16, 2),
            (b'\\', [b'0'..=b'7', ..]) => numeric_escape(tail, 8, 3),
            (b'\\', [letter, tail @ ..]) => {
                let control = b"abtnvfr".iter().position(|known| known == letter);
                (control.map_or(if *letter == b'e' { 27 } else { *letter }, |index| 7 + index as u8), tail)
            }
            _ => (*first, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
    bytes
}

fn numeric_escape(text: &[u8], radix: u32, most: usize) -> (u8, &[u8]) {
    let digits = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (value, length) = digits.fold((0, 0), |(value, length), digit| (value * radix + digit, length + 1));
    (value as u8, &text[length..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_keep_their_radix_and_suffix() {
        let integer =
            |value, decimal, unsigned, longs| Some(Number::Integer { value, decimal, unsigned, longs });
        assert_eq!(number("0x1Eull"), integer(30, false, true, 2));
        assert_eq!(number("1'000"), integer(1000, true, false, 0));
        assert_eq!(number("017"), integer(15, false, false, 0));
        assert_eq!(number("09"), None);
    }

    #[test]
    fn floats_round_to_their_own_precision() {
        assert_eq!(number("0.1f"), Some(Number::Float { value: f64::from(0.1f32), single: true }));
        assert_eq!(number("0x1.8p-1073"), Some(Number::Float { value: 1.5e-323, single: false }));
    }

    #[test]
    fn escapes_become_bytes() {
        assert_eq!(unescape(r#""a\n\x41\101\\\0""#), b"a\nAA\\\0");
        assert_eq!(unescape(r#"R"x(a\n)x""#), br"a\n");
    }
}
