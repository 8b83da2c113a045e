//! TOML values that know their line.

use super::Located;
use crate::error::{Error, Place, Result, did_you_mean};
use crate::expression::Expression;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

const MAX_BYTES: usize = 128 << 10;

/// `text` is the TOML, on the same lines as it has in `file`.
pub struct Document<'a> {
    pub file: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub key: &'a str,
    pub value: &'a DeValue<'a>,
    offset: usize,
    document: &'a Document<'a>,
}

impl<'a> Document<'a> {
    pub fn parse(&self) -> Result<DeValue<'a>> {
        if self.text.trim_start().len() > MAX_BYTES {
            let place =
                Place::at_offset(self.file, self.text, self.text.len() - self.text.trim_start().len());
            let error = place.error(format!("the spec is larger than the limit of {} KiB", MAX_BYTES >> 10));
            return Err(error.help("write long lists as `range(...)`, and data as .npy files"));
        }
        let table = DeTable::parse(self.text).map_err(|error| {
            let place = Place::at_offset(self.file, self.text, error.span().map_or(0, |span| span.start));
            place.error(format!("the spec is not valid TOML: {}", error.message()))
        })?;
        Ok(DeValue::Table(table.into_inner()))
    }

    pub fn root(&'a self, value: &'a DeValue<'a>) -> Item<'a> {
        let offset = self.text.len() - self.text.trim_start().len();
        Item { key: "the spec", value, offset, document: self }
    }
}

impl<'a> Item<'a> {
    pub fn place(&self) -> Place {
        Place::at_offset(self.document.file, self.document.text, self.offset)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.place().error(message)
    }

    pub fn located<T>(&self, value: T) -> Located<T> {
        Located { value, place: self.place() }
    }

    pub fn must_be(&self, what: &str) -> Error {
        self.error(format!("`{}` must be {what}", self.key))
    }

    pub fn entries(&self) -> Result<Vec<Item<'a>>> {
        let table = self.value.as_table().ok_or_else(|| self.must_be("a table"))?;
        let item =
            |(key, value): (&'a toml::Spanned<std::borrow::Cow<str>>, &'a toml::Spanned<DeValue<'a>>)| Item {
                key: key.get_ref(),
                value: value.get_ref(),
                offset: key.span().start,
                document: self.document,
            };
        Ok(table.iter().map(item).collect())
    }

    /// Checks that this is a table with no other keys than `known`.
    pub fn only(self, known: &[&str]) -> Result<Self> {
        match self.entries()?.iter().find(|entry| !known.contains(&entry.key)) {
            Some(entry) if entry.key == "constraints" || entry.key == "kernel" => Err(entry
                .error(format!("`{}` is inside `{}`", entry.key, self.key))
                .help("move it above the first table")),
            Some(entry) => {
                Err(entry.error(format!("unknown key `{}`", entry.key)).help(did_you_mean(entry.key, known)))
            }
            None => Ok(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.entries().ok()?.into_iter().find(|entry| entry.key == key)
    }

    /// Reads the key, if it is there.
    pub fn read<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The entries of the table under `key`; none if there is no such table.
    pub fn section(&self, key: &str) -> Result<Vec<Item<'a>>> {
        Ok(self.read(key, |table| table.entries())?.unwrap_or_default())
    }

    /// An array's elements, or the value alone.
    pub fn elements(&self) -> Vec<Item<'a>> {
        let Some(array) = self.value.as_array() else { return vec![*self] };
        array
            .iter()
            .map(|element| Item { value: element.get_ref(), offset: element.span().start, ..*self })
            .collect()
    }

    pub fn string(self) -> Result<Located<String>> {
        Ok(self.located(self.value.as_str().ok_or_else(|| self.must_be("a string"))?.into()))
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub fn scalar(self) -> Result<Value> {
        let value = match self.value {
            DeValue::String(text) => Some(text.as_ref().into()),
            DeValue::Boolean(flag) => Some((*flag).into()),
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
                .ok()
                .and_then(serde_json::Number::from_i128)
                .map(Value::Number),
            DeValue::Float(real) => {
                real.as_str().parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number)
            }
            _ => None,
        };
        value.ok_or_else(|| self.must_be("a finite number, a boolean or a string"))
    }

    /// A string is an expression, and a number stands for itself.
    pub fn expression(self, known: &[String]) -> Result<Expression> {
        let text = match (self.value, self.scalar()) {
            (_, Ok(Value::String(text))) => text,
            (_, Ok(other)) => other.to_string(),
            (DeValue::Float(real), _) => format!("'{}' | float", real.as_str()),
            _ => return Err(self.must_be("a number, or an expression in quotes")),
        };
        Expression::new(&text, self.place(), known)
    }

    pub fn expressions(self, known: &[String]) -> Result<Vec<Expression>> {
        self.elements().into_iter().map(|element| element.expression(known)).collect()
    }
}
