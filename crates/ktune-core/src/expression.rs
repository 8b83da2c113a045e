//! The spec's expressions, which are minijinja's.

use crate::error::{Place, Result, did_you_mean};
use crate::source::lex::{self, Kind};
use minijinja::value::{Object, Rest, Value, ValueKind};
use minijinja::{Environment, ErrorKind, UndefinedBehavior};
use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static SHARED: LazyLock<Environment> = LazyLock::new(environment);

/// Instructions that one expression or template may take. Each also pays for 64 bytes of memory.
const FUEL: u64 = 5_000_000;
/// minijinja recurses once for each operator of a chain, and would overflow the stack.
const MAX_OPERATORS: usize = 500;

/// Says so, if the expression or the template's tag is past the limit.
pub fn too_long(text: &str) -> Option<String> {
    let is_operator = |token: &lex::Token| match token.kind {
        Kind::Word => matches!(token.text, "and" | "or" | "not" | "if" | "in" | "is"),
        kind => kind == Kind::Punctuation && !matches!(token.text, "," | ":" | ")" | "]" | "}"),
    };
    let excess = lex::expression_tokens(text).filter(is_operator).nth(MAX_OPERATORS);
    excess.map(|_| format!("this expression has more than {MAX_OPERATORS} operators"))
}

pub fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(FUEL));
    let empty = || minijinja::Error::new(ErrorKind::MissingArgument, "it needs a value");
    environment.add_function("min", move |values: Rest<Value>| values.0.into_iter().min().ok_or_else(empty));
    environment.add_function("max", move |values: Rest<Value>| values.0.into_iter().max().ok_or_else(empty));
    environment.add_function("cdiv", divide_up);
    environment.add_function("round_up", |n, step| Ok(divide_up(n, step)? * step as i128));
    environment
}

fn divide_up(n: i64, step: i64) -> std::result::Result<i128, minijinja::Error> {
    match step {
        1.. => Ok((n as i128 + step as i128 - 1).div_euclid(step as i128)),
        _ => Err(minijinja::Error::new(ErrorKind::InvalidOperation, "the divisor must be positive")),
    }
}

/// The names that expressions and templates see.
#[derive(Debug, Default)]
pub struct Scope {
    /// Each parameter's index in `params`, which may hold only the first few.
    pub positions: Arc<HashMap<String, usize>>,
    pub params: Vec<Value>,
    pub sizes: Arc<HashMap<String, Value>>,
    pub device: Value,
    pub size_was_read: AtomicBool,
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        if let Some(&position) = self.positions.get(name) {
            return self.params.get(position).cloned();
        }
        if name == "device" {
            return Some(self.device.clone());
        }
        let size = self.sizes.get(name)?;
        self.size_was_read.store(true, Ordering::Relaxed);
        Some(size.clone())
    }
}

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    pub(crate) place: Place,
    /// The variables that it reads.
    pub(crate) names: BTreeSet<String>,
    compiled: Arc<minijinja::Expression<'static, 'static>>,
}

/// The text alone.
impl std::fmt::Debug for Expression {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text.fmt(f)
    }
}

impl Expression {
    pub(crate) fn new(text: &str, place: Place, known: &[String]) -> Result<Self> {
        if let Some(why) = too_long(text) {
            return Err(place.error(why).help("split it into several constraints or sizes"));
        }
        let compiled = SHARED.compile_expression_owned(text.to_owned()).map_err(|error| {
            let help = "expressions are minijinja's: `and`, `or`, `not`, `a if test else b`, `//`, `**`";
            place.error(format!("cannot read `{text}`: {}", describe(&error))).help(help)
        })?;
        let mut names: BTreeSet<_> = compiled.undeclared_variables(false).into_iter().collect();
        names.retain(|name| known.contains(name) || SHARED.globals().all(|(global, _)| global != name));
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            let error = place.error(format!("`{name}` is neither a parameter nor a size"));
            return Err(error.help(did_you_mean(name, known)));
        }
        Ok(Self { text: text.into(), place, names, compiled: Arc::new(compiled) })
    }

    pub(crate) fn value(&self, scope: &Arc<Scope>) -> Result<Value> {
        let why = match self.compiled.eval(Value::from_dyn_object(scope.clone())) {
            Ok(value) if !value.is_undefined() => return Ok(value),
            Ok(_) => "undefined value".into(),
            Err(error) => describe(&error),
        };
        self.check_device_fields(scope)?;
        Err(self.place.error(format!("cannot evaluate `{}`: {why}", self.text)))
    }

    pub(crate) fn check_device_fields(&self, scope: &Scope) -> Result<()> {
        let words: Vec<_> = lex::expression_tokens(&self.text).map(|token| token.text).collect();
        let mut fields = words.windows(3).filter(|words| words[..2] == ["device", "."]).map(|words| words[2]);
        let is_unknown = |field: &&str| scope.device.get_attr(field).is_ok_and(|value| value.is_undefined());
        match (fields.find(is_unknown), scope.device.try_iter()) {
            (Some(field), Ok(known)) => Err(self
                .place
                .error(format!("a device has no `{field}`"))
                .help(did_you_mean(field, known.map(|name| name.to_string())))),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_true(&self, scope: &Arc<Scope>) -> Result<bool> {
        Ok(self.value(scope)?.is_true())
    }

    pub(crate) fn number(&self, scope: &Arc<Scope>) -> Result<Number> {
        let value = self.value(scope)?;
        let error = || self.place.error(format!("`{}` is {value:?}, which is not a number", self.text));
        Number::of(&value).ok_or_else(error)
    }

    /// Whether no `//` in it rounds.
    pub(crate) fn divides_evenly(&self, scope: &Arc<Scope>) -> bool {
        let exact = || {
            let exact = SHARED.compile_expression_owned(self.text.replace("//", "/")).ok()?;
            Number::of(&exact.eval(Value::from_dyn_object(scope.clone())).ok()?).map(Number::real)
        };
        !self.text.contains("//") || self.number(scope).is_ok_and(|rounded| Some(rounded.real()) == exact())
    }

    /// A whole number from `least` on.
    pub(crate) fn count(&self, scope: &Arc<Scope>, least: u64) -> Result<u64> {
        let number = self.number(scope)?;
        let count = number.whole().and_then(|whole| u64::try_from(whole).ok());
        count.filter(|count| (least..1 << 48).contains(count)).ok_or_else(|| {
            let (text, value) = (&self.text, number.real());
            let why = format!("`{text}` is {value}, but must be a whole number from {least} to 2^48");
            self.place.error(why).help("`a // b` rounds down, and `cdiv(a, b)` up")
        })
    }

    /// The text with parameters and `device.*` replaced by their values, so that only sizes remain.
    pub(crate) fn in_sizes(&self, scope: &Arc<Scope>) -> String {
        if self.names.iter().all(|name| !scope.sizes.contains_key(name))
            && let Ok(value) = self.value(scope)
        {
            return literal(&value);
        }
        let tokens: Vec<_> = lex::expression_tokens(&self.text).collect();
        let (mut text, mut copied, mut next) = (String::new(), 0, 0);
        while let Some(token) = tokens.get(next) {
            let is_member = next > 0 && matches!(tokens[next - 1].text, "." | "|");
            next += 1;
            if token.kind != Kind::Word || is_member || scope.sizes.contains_key(token.text) {
                continue;
            }
            let Some(mut value) = scope.get_value_by_str(token.text) else { continue };
            while let Some([dot, field]) = tokens.get(next..next + 2)
                && dot.text == "."
            {
                value = value.get_attr(field.text).unwrap_or_default();
                next += 2;
            }
            text += &self.text[copied..token.start];
            text += &literal(&value);
            copied = tokens[next - 1].end();
        }
        text + &self.text[copied..]
    }
}

fn literal(value: &Value) -> String {
    match (value.kind(), Number::of(value)) {
        (ValueKind::Bool, _) => value.is_true().to_string(),
        (_, Some(number)) if number.real() < 0.0 => format!("({value})"),
        (_, Some(number)) => number.whole().map_or(value.to_string(), |whole| whole.to_string()),
        _ => serde_json::to_string(value).unwrap_or_default(),
    }
}

pub fn describe(error: &minijinja::Error) -> String {
    match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => format!("it takes more than the limit of {FUEL} steps"),
        (ErrorKind::WriteFailure, _) => "its text is too long".into(),
        (_, Some("range has too many elements")) => "a range may have 100000 values; give it a step".into(),
        (kind, detail) => detail.map_or(kind.to_string(), str::to_owned),
    }
}

/// Integers stay exact: a 64-bit seed does not fit a double.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

impl Number {
    pub(crate) fn of(value: &Value) -> Option<Self> {
        match value.kind() {
            ValueKind::Bool => Some(Self::Integer(value.is_true().into())),
            ValueKind::Number if value.is_integer() => i128::try_from(value.clone()).ok().map(Self::Integer),
            ValueKind::Number => f64::try_from(value.clone()).ok().map(Self::Real),
            _ => None,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Real(real) => real,
        }
    }

    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Integer(integer) => Some(integer),
            Self::Real(real) => (real.fract() == 0.0 && real.abs() < 1e19).then_some(real as i128),
        }
    }
}
