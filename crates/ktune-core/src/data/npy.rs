//! NumPy's `.npy` files.

use super::{Layout, Scalar};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

pub struct Array<'a> {
    scalar: Scalar,
    is_big_endian: bool,
    data: &'a [u8],
}

impl<'a> Array<'a> {
    pub fn new(mut file: &'a [u8]) -> Result<Self, String> {
        let header =
            NpyHeader::from_reader(&mut file).map_err(|error| format!("it is not a .npy file: {error}"))?;
        let DType::Plain(kind) = header.dtype() else { return Err("it must hold plain numbers".into()) };
        let scalar = match (kind.type_char(), kind.size_field()) {
            (TypeChar::Bool, _) => Scalar::Bool,
            (TypeChar::Int, bytes @ (1 | 2 | 4 | 8)) => Scalar::Signed(bytes as u8),
            (TypeChar::Uint, bytes @ (1 | 2 | 4 | 8)) => Scalar::Unsigned(bytes as u8),
            (TypeChar::Float, 2) => Scalar::Half,
            (TypeChar::Float, 4) | (TypeChar::Complex, 8) => Scalar::Float,
            (TypeChar::Float, 8) | (TypeChar::Complex, 16) => Scalar::Double,
            _ => return Err(format!("it holds `{kind}`, and must hold plain numbers")),
        };
        if header.order() == Order::Fortran && header.shape().iter().filter(|&&extent| extent > 1).count() > 1
        {
            return Err("it is in Fortran order; save `numpy.ascontiguousarray` of it".into());
        }
        let bytes =
            header.shape().iter().try_fold(kind.size_field(), |bytes, &extent| bytes.checked_mul(extent));
        let data =
            bytes.and_then(|bytes| file.get(..usize::try_from(bytes).ok()?)).ok_or("it is cut short")?;
        Ok(Self { scalar, is_big_endian: kind.endianness() == Endianness::Big, data })
    }

    /// The number of scalars.
    pub fn bytes(&self) -> &'a [u8] {
        self.data
    }

    pub fn count(&self) -> usize {
        self.data.len() / self.scalar.bytes()
    }

    /// Converts the values to the buffer's type.
    pub fn write(&self, layout: &Layout, bytes: &mut [u8]) -> Result<(), String> {
        let wanted = bytes.len() / layout.bytes * layout.fields.len();
        if wanted != self.count() {
            return Err(format!("it has {} values, and the buffer {wanted}", self.count()));
        }
        for ((offset, scalar), value) in
            layout.scalars(bytes.len()).zip(self.data.chunks(self.scalar.bytes()))
        {
            let mut word = [0; 8];
            word[..value.len()].copy_from_slice(value);
            if self.is_big_endian {
                word[..value.len()].reverse();
            }
            let number = self.scalar.read(&word);
            if !scalar.holds(number) {
                return Err(format!("its value {} does not fit `{}`", number.real(), scalar.name()));
            }
            scalar.write(number, &mut bytes[offset..]);
        }
        Ok(())
    }
}

/// Writes a buffer as a flat array of its scalars or, where NumPy has no such type, of its bytes.
pub fn write(layout: &Layout, bytes: &[u8], file: &mut impl std::io::Write) -> std::io::Result<()> {
    let (kind, width) = match layout.uniform() {
        Some(Scalar::Signed(width)) => ('i', width.into()),
        Some(Scalar::Unsigned(width)) => ('u', width.into()),
        Some(real @ (Scalar::Half | Scalar::Float | Scalar::Double)) => ('f', real.bytes()),
        _ => ('u', 1),
    };
    let header =
        format!("{{'descr': '<{kind}{width}', 'fortran_order': False, 'shape': ({},)}}", bytes.len() / width);
    // Version 1.0, and a header of 118 bytes, so that the data starts at 128.
    file.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writeln!(file, "{header:117}")?;
    file.write_all(bytes)
}
