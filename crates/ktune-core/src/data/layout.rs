//! Scalars, and the elements made of them.

use super::Number;
use half::{bf16, f16};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    /// With its size in bytes.
    Signed(u8),
    Unsigned(u8),
    Half,
    BFloat16,
    Float,
    Double,
}

const NAMES: &[(&str, Scalar)] = &[
    ("bool", Scalar::Bool),
    ("char", Scalar::Signed(1)),
    ("short", Scalar::Signed(2)),
    ("int", Scalar::Signed(4)),
    ("long", Scalar::Signed(8)),
    ("uchar", Scalar::Unsigned(1)),
    ("ushort", Scalar::Unsigned(2)),
    ("uint", Scalar::Unsigned(4)),
    ("ulong", Scalar::Unsigned(8)),
    ("half", Scalar::Half),
    ("bfloat16", Scalar::BFloat16),
    ("float", Scalar::Float),
    ("double", Scalar::Double),
];

impl Scalar {
    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0)
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Signed(bytes) | Self::Unsigned(bytes) => bytes.into(),
            Self::Half | Self::BFloat16 => 2,
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    pub fn is_real(self) -> bool {
        !matches!(self, Self::Bool | Self::Signed(_) | Self::Unsigned(_))
    }

    /// Whether `number` is a value of this type, rounding aside.
    pub fn holds(self, number: Number) -> bool {
        let bits = 8 * self.bytes();
        let range = match self {
            Self::Bool => 0..2,
            Self::Signed(_) => -(1 << (bits - 1))..1 << (bits - 1),
            Self::Unsigned(_) => 0..1i128 << bits,
            _ => return true,
        };
        number.whole().is_some_and(|whole| range.contains(&whole))
    }

    /// Reads the start of `bytes`. Devices are taken to be little-endian.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Number {
        let mut word = [0; 8];
        match self {
            Self::Float => {
                return Number::Real(f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into());
            }
            _ => word[..self.bytes()].copy_from_slice(&bytes[..self.bytes()]),
        }
        let (bits, unused) = (u64::from_le_bytes(word), 64 - 8 * self.bytes());
        match self {
            Self::Signed(_) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            Self::Half => Number::Real(f16::from_bits(bits as u16).into()),
            Self::BFloat16 => Number::Real(bf16::from_bits(bits as u16).into()),
            Self::Double => Number::Real(f64::from_bits(bits)),
            _ => Number::Integer(bits.into()),
        }
    }

    /// Writes to the start of `bytes`; an integer that does not fit wraps.
    #[inline]
    pub fn write(self, number: Number, bytes: &mut [u8]) {
        let bits: u64 = match self {
            Self::Float => return bytes[..4].copy_from_slice(&(number.real() as f32).to_le_bytes()),
            Self::Half => f16::from_f64(number.real()).to_bits().into(),
            Self::BFloat16 => bf16::from_f64(number.real()).to_bits().into(),
            Self::Double => number.real().to_bits(),
            Self::Bool => number.whole().unwrap_or(0) as u64 & 1,
            _ => number.whole().unwrap_or(0) as u64,
        };
        bytes[..self.bytes()].copy_from_slice(&bits.to_le_bytes()[..self.bytes()]);
    }
}

/// A scalar, vector or struct, flattened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub name: String,
    pub bytes: usize,
    alignment: usize,
    /// With their offsets. Bytes that none covers are padding.
    pub fields: Vec<(usize, Scalar)>,
}

const MAX_FIELDS: usize = 1 << 16;

impl Layout {
    /// As a member under `#pragma pack(bytes)`.
    pub(crate) fn pack(&mut self, bytes: usize) {
        self.alignment = self.alignment.min(bytes);
    }

    /// `slots` and `alignment` count scalars.
    pub fn vector(scalar: Scalar, lanes: usize, slots: usize, alignment: usize) -> Self {
        Self {
            name: if lanes == 1 { scalar.name().into() } else { format!("{}{lanes}", scalar.name()) },
            bytes: slots * scalar.bytes(),
            alignment: alignment * scalar.bytes(),
            fields: (0..lanes).map(|lane| (lane * scalar.bytes(), scalar)).collect(),
        }
    }

    pub(crate) fn structure(name: &str, members: &[Layout], alignment: usize) -> Result<Self, String> {
        let mut layout = Self { name: format!("struct {name}"), bytes: 0, alignment, fields: Vec::new() };
        for member in members {
            let start = layout.bytes.next_multiple_of(member.alignment);
            layout.fields.extend(member.fields.iter().map(|&(offset, scalar)| (start + offset, scalar)));
            layout.bytes = start + member.bytes;
            layout.alignment = layout.alignment.max(member.alignment);
            if layout.fields.len() > MAX_FIELDS {
                return Err(format!("it has more than {MAX_FIELDS} fields"));
            }
        }
        layout.bytes = layout.bytes.next_multiple_of(layout.alignment);
        if layout.bytes == 0 { Err("it is empty".into()) } else { Ok(layout) }
    }

    pub(crate) fn repeated(self, length: Option<i64>) -> Result<Self, String> {
        let fits = |length: &usize| length.saturating_mul(self.fields.len()) <= MAX_FIELDS;
        let length = length.and_then(|length| usize::try_from(length).ok()).filter(fits);
        Self::structure(
            "",
            &vec![self.clone(); length.ok_or("an array's length is unknown or too great")?],
            1,
        )
    }

    /// The one scalar that it consists of, if it has no padding.
    pub fn uniform(&self) -> Option<Scalar> {
        let scalar = self.fields.first()?.1;
        let is_dense = self.fields.len() * scalar.bytes() == self.bytes;
        (is_dense && self.fields.iter().all(|field| field.1 == scalar)).then_some(scalar)
    }

    /// Each scalar in a buffer of `bytes`, with its offset.
    pub fn scalars(&self, bytes: usize) -> impl Iterator<Item = (usize, Scalar)> + '_ {
        let starts = (0..bytes / self.bytes).map(|index| index * self.bytes);
        starts.flat_map(|start| self.fields.iter().map(move |&(offset, scalar)| (start + offset, scalar)))
    }
}
