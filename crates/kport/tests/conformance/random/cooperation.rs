//! Statements in which threads work together. Barriers order the array `s`, and warps order their parts of `ws`.

use super::expression::Type;
use super::program::GROUP_ARGUMENTS;
use super::{Generator, Group, Place, Shape};

impl Generator {
    fn word(&mut self) -> String {
        format!("((unsigned){} + t)", self.value())
    }

    fn group_call(&mut self, place: Place) -> Option<String> {
        let helper = self.rng.choice(0..self.group_helpers).filter(|_| place.group == Group::Block)?;
        Some(format!("g{helper}({GROUP_ARGUMENTS});\n"))
    }

    pub fn barrier(&mut self, place: Place) -> Option<String> {
        let word = self.word();
        Some(match self.rng.u8(..11) {
            0 if self.knows_thread => format!("atomicAdd(totals + {} % 8, {word});\n", self.word()),
            _ if place.group != Group::Block => return None,
            1 => "__syncthreads();\n".into(),
            2 => format!("u = u * 5 + {};\n", self.number(Group::Block)),
            3 => return self.group_call(place),
            4 => format!(
                "sum = sum * 31 + __syncthreads_{}({word} % 5);\n",
                self.pick(&["count", "or", "and"])
            ),
            6 => {
                let (cell, other) = self.pick(&[("s[t]", "s[THREADS - 1 - t]"), ("s[threadIdx.x]", "s[t]")]);
                let kept = self.declare(Shape::Scalar(Type::UNSIGNED), true);
                format!(
                    "__syncthreads();\nunsigned {kept} = {cell};\n__syncthreads();\n{other} = {word};\n__syncthreads();\nsum += {kept};\n"
                )
            }
            5 => format!(
                "s[t] = {word};\n__syncthreads();\nfor (unsigned d = THREADS / 2; d > 0; d /= 2) {{\n\
                 if (t < d) s[t] += s[t + d];\n__syncthreads();\n}}\nsum += s[0];\n__syncthreads();\n"
            ),
            _ => format!(
                "s[t] = {word};\n__syncthreads();\nsum = sum * 31 + s[(t + {}) % THREADS];\n__syncthreads();\n",
                self.number(Group::Block)
            ),
        })
    }

    /// The mask of the lanes that are at `place`, and one of those lanes.
    fn lanes(&mut self, place: Place) -> Option<(String, String)> {
        match place.group {
            Group::Thread => None,
            Group::Lanes(number) if self.rng.bool() => {
                Some((format!("mask{number}"), format!("(__ffs(mask{number}) - 1)")))
            }
            Group::Lanes(number) => Some((format!("mask{number}"), format!("(31 - __clz(mask{number}))"))),
            Group::Warp | Group::Block => {
                let sources = ["(31 - lane)".into(), "(lane ^ 5)".into(), format!("({} % 32)", self.word())];
                Some(("0xffffffffu".into(), self.pick(&sources)))
            }
        }
    }

    pub fn warp_function(&mut self, place: Place) -> Option<String> {
        let ((mask, source), word) = (self.lanes(place)?, self.word());
        let result = match self.rng.u8(..11) {
            0..=2 if place.depth > 0 => return Some(self.under_mask(place, &mask)),
            3 => return self.group_call(place),
            4 => {
                return Some(format!(
                    "ws[t] = {word};\n__syncwarp({mask});\nsum ^= ws[t - lane + {source}];\n__syncwarp({mask});\n"
                ));
            }
            5 if place.group >= Group::Warp => return Some(format!("w = __shfl_sync({mask}, {word}, 7);\n")),
            6 | 7 if place.group >= Group::Warp => {
                let (kind, width) = (self.pick(&["", "_up", "_down", "_xor"]), self.pick(&[4, 16, 32]));
                format!("__shfl{kind}_sync({mask}, {word}, {}, {width})", self.rng.u8(..width))
            }
            8 => format!("__{}_sync({mask}, {word} % 3)", self.pick(&["ballot", "any", "all", "match_any"])),
            9 => format!("__reduce_{}_sync({mask}, {word})", self.pick(&["add", "min", "xor"])),
            _ => format!("__shfl_sync({mask}, {word}, {source})"),
        };
        Some(format!("sum = sum * 31 + {result};\n"))
    }

    /// A divergent branch, each side of which knows its lanes.
    fn under_mask(&mut self, place: Place, outer: &str) -> String {
        let (vote, test) = (self.name("vote"), self.condition(Group::Thread));
        let [(first, then), (second, otherwise)] = [2, self.rng.usize(..2)].map(|count| {
            let mask = self.name("mask");
            (
                mask,
                self.block(count, Place { depth: place.depth - 1, group: Group::Lanes(self.names), ..place }),
            )
        });
        format!(
            "{{\nbool {vote} = {test};\nunsigned {first} = __ballot_sync({outer}, {vote}), {second} = {outer} & ~{first};\n\
             if ({vote}) {{\n{then}}} else {{\n{otherwise}}}\n}}\n"
        )
    }

    /// `IN_STEP` marks each place that relies on lock-step. It is empty except on the host.
    pub fn lock_step(&mut self, place: Place) -> Option<String> {
        let ((mask, source), word) = (self.lanes(place)?, self.word());
        let (step, distance) = (format!("IN_STEP({mask});\n"), self.pick(&[2, 4, 16]));
        let (start, first) =
            (format!("ws[t] = {word};\n{step}"), format!("sum = sum * 31 + ws[t - lane];\n{step}"));
        let fold = |distance: &str| format!("if (lane < {distance}) ws[t] += ws[t + {distance}];\n{step}");
        Some(match self.rng.u8(..7) {
            0 => return self.group_call(place),
            1 => format!("{start}for (unsigned d = {distance}; d > 0; d /= 2) {{\n{}}}\n{first}", fold("d")),
            2 => format!("{start}{}{}{}{first}", fold("4"), fold("2"), fold("1")),
            3 => format!(
                "{start}for (unsigned d = 1; d <= {distance}; d *= 2) {{\n\
                 unsigned before = lane >= d ? ws[t - d] : 0;\n{step}ws[t] += before;\n{step}}}\nsum += ws[t];\n{step}"
            ),
            4 => format!(
                "if (lane == {} % 32) ws[t - lane] = {word};\n{step}{first}",
                self.number(Group::Warp)
            ),
            _ => format!("{start}sum ^= ws[t - lane + {source}];\n{step}"),
        })
    }
}
