//! Reading, writing and measuring images.

use kport_ir::{Intrinsic, Space};

use super::*;

/// `CLK_ADDRESS_NONE | CLK_FILTER_NEAREST`, as a read with no sampler has it.
const NO_SAMPLER: i32 = 0x10;

impl Front<'_> {
    pub(super) fn image_call(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        let (verb, suffix) = name.split_once("_image").unwrap_or_default();
        let lane = match suffix {
            "f" => Some(Scalar::Float),
            "h" => Some(Scalar::Half),
            "i" => Some(Scalar::Int),
            "ui" => Some(Scalar::UInt),
            _ => None,
        };
        let is_query =
            ["_width", "_height", "_depth", "_array_size", "_channel_order", "_channel_data_type", "_dim"]
                .contains(&suffix);
        if !matches!((verb, lane, is_query), ("read" | "write", Some(_), _) | ("get", _, true)) {
            return Ok(None);
        }
        let kind = arguments.first().and_then(|image| image_name(&self.module, &image.ty));
        let call = match (kind, lane, verb, arguments) {
            (Some(kind), _, "get", [image]) => Some(self.image_query(name, kind, image.clone(), at)),
            (Some(kind), Some(lane), "write", [image, place, color]) => {
                self.image_write(name, kind, lane, [image, place, color], at)?
            }
            (Some(kind), Some(lane), "read", [image, place]) => {
                self.image_read(name, kind, lane, [image, place], None, at)?
            }
            (Some(kind), Some(lane), "read", [image, sampler, place]) if sampler.ty.is_integer() => {
                self.image_read(name, kind, lane, [image, place], Some(sampler), at)?
            }
            (Some(_), Some(_), "read" | "write", [_, _, _, _] | [_, _, _, _, _]) => {
                return refuse(
                    at,
                    "mipmapped images are not supported",
                    "pass each level as an image of its own",
                );
            }
            _ => None,
        };
        call.map(Some).ok_or_else(|| self.no_overload(name, arguments, at))
    }

    fn image_query(&mut self, name: &str, kind: &str, image: Expr, at: At) -> Expr {
        let (spelling, result) = match name {
            "get_image_dim" => {
                let width = if kind == "image3d_t" { 4 } else { 2 };
                (format!("kp_{name}{width}"), Shape { lane: Scalar::Int, width })
            }
            "get_image_array_size" => {
                (format!("(kp_ulong)kp_{name}($0)"), Shape { lane: Scalar::ULong, width: 1 })
            }
            _ => (format!("kp_{name}"), Shape { lane: Scalar::Int, width: 1 }),
        };
        self.spelled_call(name, &spelling, self.type_of(result), vec![image], at)
    }

    /// Coordinates of the width that the image takes, as `int` or as `float`.
    fn coordinates(&mut self, kind: &str, place: &Expr, allows_float: bool) -> Result<Option<Expr>> {
        let width = match kind {
            "image1d_t" | "image1d_buffer_t" => 1,
            "image1d_array_t" | "image2d_t" => 2,
            _ => 4,
        };
        let Some(given) = self.shape(&place.ty) else { return Ok(None) };
        let is_float = allows_float && given.lane.is_float() && kind != "image1d_buffer_t";
        let wanted = Shape { lane: if is_float { Scalar::Float } else { Scalar::Int }, width };
        if given.width > 1 && given != wanted {
            return Ok(None);
        }
        self.convert(Value::prvalue(place.clone()).into(), &self.type_of(wanted)).map(Some)
    }

    fn image_read(
        &mut self,
        name: &str,
        kind: &str,
        lane: Scalar,
        [image, place]: [&Expr; 2],
        sampler: Option<&Expr>,
        at: At,
    ) -> Result<Option<Expr>> {
        let Some(place) = self.coordinates(kind, place, sampler.is_some())? else { return Ok(None) };
        let texel = Shape { lane: if lane == Scalar::Half { Scalar::Float } else { lane }, width: 4 };
        let (vector, is_float) =
            (texel.cuda_name(), self.shape(&place.ty).is_some_and(|shape| shape.lane.is_float()));
        let spelling = match (image.ty.qualifiers().space, sampler) {
            (Some(Space::ReadWrite), None) => {
                format!("kp_load_image<{vector}>($0, kp_coordinates<int4>($2))")
            }
            (Some(Space::ReadWrite | Space::WriteOnly), _) => {
                return refuse(
                    at,
                    format!("`{name}` cannot read this image in this way"),
                    "declare the image `read_only`",
                );
            }
            _ if is_float => format!("kp_read_image<{vector}>($0, $1, kp_coordinates<float4>($2))"),
            _ => format!("kp_read_texel<{vector}>($0, $1, kp_coordinates<int4>($2))"),
        };
        let sampler = sampler.cloned().unwrap_or_else(|| Expr::integer(NO_SAMPLER, Scalar::Int, at));
        let call =
            self.spelled_call(name, &spelling, self.type_of(texel), vec![image.clone(), sampler, place], at);
        if lane == Scalar::Half { self.conversion("convert_half4", &[call], at) } else { Ok(Some(call)) }
    }

    fn image_write(
        &mut self,
        name: &str,
        kind: &str,
        lane: Scalar,
        [image, place, color]: [&Expr; 3],
        at: At,
    ) -> Result<Option<Expr>> {
        let Some(place) = self.coordinates(kind, place, false)? else { return Ok(None) };
        if !matches!(image.ty.qualifiers().space, Some(Space::WriteOnly | Space::ReadWrite)) {
            return refuse(at, "this image is read-only", "declare it `write_only`");
        }
        let mut color =
            self.convert(Value::prvalue(color.clone()).into(), &self.type_of(Shape { lane, width: 4 }))?;
        if lane == Scalar::Half {
            color = self.conversion("convert_float4", &[color], at)?.expect("the function is built in");
        }
        let spelling = "kp_write_image($0, kp_coordinates<int4>($1), $2)";
        let call = self.spelled_call(name, spelling, Type::void(), vec![image.clone(), place, color], at);
        Ok(Some(self.with_intrinsic(call, Intrinsic::Effect)))
    }
}
