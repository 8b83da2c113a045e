//! Compiles the arithmetic and logic of the spec's expressions to the runtime's formulas.

use ktune_runtime::internal::{Formula, Operator, Step};

/// Far above real expressions. They bound the recursion, and the growth of `or` and `round_up`.
const MOST_TOKENS: usize = 256;
const MOST_STEPS: usize = 4096;

pub struct Parsed {
    pub formula: Formula,
    /// What each `//` drops, unless it is written to round up.
    pub remainders: Vec<Formula>,
}

/// `None` if the text uses anything else, such as a filter or a list.
pub fn parse(text: &str, size_names: &[String]) -> Option<Parsed> {
    let mut tokens = tokens(text).filter(|tokens| tokens.len() <= MOST_TOKENS)?;
    tokens.reverse();
    let mut parser = Parser { tokens, size_names, strings: Vec::new(), remainders: Vec::new() };
    let formula = parser.conditional()?;
    parser.tokens.is_empty().then_some(Parsed { formula, remainders: parser.remainders })
}

fn tokens(text: &str) -> Option<Vec<&str>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let is_pair = ["//", "**", "==", "!=", "<=", ">="].iter().any(|pair| rest.starts_with(pair));
        let length = match first {
            '"' | '\'' => rest[1..].find(first)? + 2,
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ if is_pair => 2,
            _ => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Some(tokens)
}

struct Parser<'a> {
    /// The next token is the last.
    tokens: Vec<&'a str>,
    size_names: &'a [String],
    strings: Vec<&'a str>,
    remainders: Vec<Formula>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, wanted: &[&str]) -> Option<&'a str> {
        self.tokens.pop_if(|token| wanted.contains(token))
    }

    fn conditional(&mut self) -> Option<Formula> {
        let value = self.or()?;
        if self.eat(&["if"]).is_none() {
            return Some(value);
        }
        let condition = self.or()?;
        self.eat(&["else"])?;
        choose(value, condition, self.conditional()?)
    }

    fn or(&mut self) -> Option<Formula> {
        let mut left = self.and()?;
        while self.eat(&["or"]).is_some() {
            left = choose(left.clone(), left, self.and()?)?;
        }
        Some(left)
    }

    fn and(&mut self) -> Option<Formula> {
        let mut left = self.not()?;
        while self.eat(&["and"]).is_some() {
            left = choose(self.not()?, left, Formula::constant(0.0))?;
        }
        Some(left)
    }

    fn not(&mut self) -> Option<Formula> {
        match self.eat(&["not"]) {
            Some(_) => self.not().map(negation),
            None => self.comparison(),
        }
    }

    fn comparison(&mut self) -> Option<Formula> {
        let left = self.sum()?;
        let Some(symbol) = self.eat(&["==", "!=", "<", "<=", ">", ">="]) else {
            return Some(left);
        };
        let right = self.sum()?;
        Some(match symbol {
            "==" => left.apply(Operator::Equal, right),
            "!=" => negation(left.apply(Operator::Equal, right)),
            "<" => left.apply(Operator::Less, right),
            "<=" => left.apply(Operator::LessOrEqual, right),
            ">" => right.apply(Operator::Less, left),
            _ => right.apply(Operator::LessOrEqual, left),
        })
    }

    fn sum(&mut self) -> Option<Formula> {
        let mut left = self.product()?;
        while let Some(symbol) = self.eat(&["+", "-"]) {
            let operator = if symbol == "+" { Operator::Add } else { Operator::Subtract };
            left = left.apply(operator, self.product()?);
        }
        Some(left)
    }

    fn product(&mut self) -> Option<Formula> {
        let mut left = self.power()?;
        while let Some(symbol) = self.eat(&["*", "/", "//", "%"]) {
            let right = self.power()?;
            let operator = match symbol {
                "*" => Operator::Multiply,
                "/" => Operator::Divide,
                "//" => Operator::DivideDown,
                _ => Operator::Remainder,
            };
            if operator == Operator::DivideDown && !rounds_up(&left, &right) {
                self.remainders.push(left.clone().apply(Operator::Remainder, right.clone()));
            }
            left = left.apply(operator, right);
        }
        Some(left)
    }

    /// As in Jinja, `**` groups from the left and binds less tightly than a sign.
    fn power(&mut self) -> Option<Formula> {
        let mut left = self.signed()?;
        while self.eat(&["**"]).is_some() {
            left = left.apply(Operator::Power, self.signed()?);
        }
        Some(left)
    }

    fn signed(&mut self) -> Option<Formula> {
        match self.eat(&["-"]) {
            Some(_) => Some(Formula::constant(0.0).apply(Operator::Subtract, self.signed()?)),
            None => self.atom(),
        }
    }

    fn atom(&mut self) -> Option<Formula> {
        let token = self.tokens.pop()?;
        if token == "(" {
            let inner = self.conditional()?;
            return self.eat(&[")"]).map(|_| inner);
        }
        if self.eat(&["("]).is_some() {
            return self.call(token);
        }
        if let Some(index) = self.size_names.iter().position(|name| name == token) {
            return Some(Formula(vec![Step::Size(index)]));
        }
        let number = match token {
            "true" | "True" => 1.0,
            "false" | "False" | "''" | "\"\"" => 0.0,
            _ if token.starts_with(['"', '\'']) => self.number_for(&token[1..token.len() - 1]),
            _ => token.replace('_', "").parse().ok().filter(|n: &f64| n.is_finite())?,
        };
        Some(Formula::constant(number))
    }

    /// A parameter's string can only be compared, so each stands for a fraction of its own.
    fn number_for(&mut self, string: &'a str) -> f64 {
        self.strings.push(string);
        self.strings.iter().take_while(|&&known| known != string).count() as f64 + 1.0 / 1024.0
    }

    fn call(&mut self, function: &str) -> Option<Formula> {
        let mut left = self.conditional()?;
        self.eat(&[","])?;
        loop {
            let right = self.conditional()?;
            left = match function {
                "min" => left.apply(Operator::Min, right),
                "max" => left.apply(Operator::Max, right),
                "cdiv" => left.apply(Operator::DivideUp, right),
                "round_up" => left.apply(Operator::DivideUp, right.clone()).apply(Operator::Multiply, right),
                _ => return None,
            };
            if self.eat(&[",", ")"])? == ")" || left.0.len() > MOST_STEPS {
                return Some(left).filter(|formula| formula.0.len() <= MOST_STEPS);
            }
        }
    }
}

/// Whether a division has the form of `(n + 63) // 64` or `(n - 1) // 64`, however it is spelt.
fn rounds_up(numerator: &Formula, divisor: &Formula) -> bool {
    let remainder = numerator
        .clone()
        .apply(Operator::Add, Formula::constant(1.0))
        .apply(Operator::Remainder, divisor.clone());
    remainder.value(&[0; MOST_TOKENS]) == Some(0.0)
}

fn negation(formula: Formula) -> Formula {
    formula.apply(Operator::Equal, Formula::constant(0.0))
}

fn choose(value: Formula, condition: Formula, otherwise: Formula) -> Option<Formula> {
    let steps = [value.0, condition.0, otherwise.0, vec![Step::Choose]].concat();
    (steps.len() <= MOST_STEPS).then_some(Formula(steps))
}
