//! Branches, loops and jumps. Every loop is short, and no thread is led past a barrier that others of its group reach.

use super::expression::Type;
use super::{Generator, Group, Place, Shape};

impl Generator {
    pub fn control(&mut self, place: Place) -> Option<String> {
        if place.depth == 0 || self.rng.u8(..5) == 0 {
            return self.jump(place);
        }
        let is_loop = self.rng.u8(..5) < 2;
        let narrower = [place.group, place.group, Group::Warp, Group::Thread];
        let group = match self.pick(&narrower) {
            group if self.has_plain_barriers && (!is_loop || group != Group::Block) => Group::Thread,
            group if group > place.group => place.group,
            group => group,
        };
        let inside = Place { depth: place.depth - 1, group, ..place };
        // What decides may be the same in more threads than need it to be.
        let deciding = if self.rng.u8(..3) == 0 { Group::Block } else { group };
        Some(match self.rng.u8(..8) {
            _ if is_loop => self.looping(inside, deciding),
            0 | 1 => self.switch(inside, deciding),
            2 => {
                let (test, label) = (self.condition(deciding), self.name("skip"));
                format!("if ({test}) goto {label};\n{{\n{}}}\n{label}:;\n", self.block(2, inside))
            }
            3 | 4 => format!("if ({}) {{\n{}}}\n", self.condition(deciding), self.block(2, inside)),
            _ => {
                let (test, then) = (self.condition(deciding), self.block(2, inside));
                format!("if ({test}) {{\n{then}}} else {{\n{}}}\n", self.block(1, inside))
            }
        })
    }

    fn jump(&mut self, place: Place) -> Option<String> {
        let (jump, group) = match self.rng.u8(..7) {
            0..=2 => ("break;", place.breaking?),
            3..=5 => ("continue;", place.continuing?),
            _ => (self.exit, place.returning?),
        };
        let is_split = group != place.group && (group > place.group || matches!(group, Group::Lanes(_)));
        if is_split || self.has_plain_barriers && group == Group::Block {
            return None;
        }
        // A thread that returns skips all the rest, so few do.
        let rarely =
            if jump == self.exit { format!(" && {} % 4 == 0", self.number(group)) } else { String::new() };
        Some(format!("if (({}){rarely}) {jump}\n", self.condition(group)))
    }

    fn switch(&mut self, inside: Place, deciding: Group) -> String {
        let selector = match self.rng.u8(..5) {
            0 => self.pick(&["0", "2", "5", "-1", "(int)sizeof(short)", "(int)folded<2>()"]).into(),
            _ => format!("(int){} % 3", self.number(deciding)),
        };
        let mut labels = ["case 0", "default", "case -1", "case 2"];
        self.rng.shuffle(&mut labels);
        let inside = Place { depth: inside.depth.min(1), breaking: Some(inside.group), ..inside };
        let count = self.rng.usize(2..=4);
        let case =
            |label| format!("{label}: {{\n{}}}\n{}", self.block(1, inside), self.pick(&["", "break;\n"]));
        format!("switch ({selector}) {{\n{}}}\n", labels[..count].iter().map(case).collect::<String>())
    }

    fn looping(&mut self, inside: Place, deciding: Group) -> String {
        let (start, kind) = (format!("{} & 3", self.number(deciding)), self.rng.u8(..7));
        let ty = Some(self.ty()).filter(|ty| ty.bits > 1).unwrap_or(Type::INT);
        let (ty, i) = (ty.name, self.declare(Shape::Scalar(ty), false));
        self.counters.push((i.clone(), deciding));
        let group = Some(inside.group);
        let body = self.block(
            2,
            if kind == 0 { inside } else { Place { breaking: group, continuing: group, ..inside } },
        );
        self.counters.pop();
        self.variables.pop();
        match kind {
            0 => format!(
                "{{\n{ty} {i} = {start};\nagain_{i}: {{\n{body}}}\nif (++{i} < 3) goto again_{i};\n}}\n"
            ),
            1 => format!("{{\n{ty} {i} = {start};\nwhile ({i}-- > 0) {{\n{body}}}\n}}\n"),
            2 => format!("{{\n{ty} {i} = {start};\ndo {{\n{body}}} while (++{i} < 3);\n}}\n"),
            3 => format!("for ({ty} {i} = 4; {i} > 0; {i} >>= 1) {{\n{body}}}\n"),
            4 => {
                let (pragma, end) =
                    (self.pick(&["", "#pragma unroll\n"]), if inside.depth == 0 { 16 } else { 4 });
                format!("{pragma}for ({ty} {i} = 0; {i} < {end}; {i} += 2) {{\n{body}}}\n")
            }
            5 => format!("for ({ty} {i} = 0, end_{i} = {start}; {i} < end_{i}; {i}++) {{\n{body}}}\n"),
            _ => format!("for ({ty} {i} = {start}; {i} < 4; ++{i}) {{\n{body}}}\n"),
        }
    }

    /// A test on which the threads of `group` agree.
    pub fn condition(&mut self, group: Group) -> String {
        let is_own = group == Group::Thread && self.knows_thread;
        match self.rng.u8(..12) {
            0 if is_own => format!("t < {} % THREADS", self.number(Group::Block)),
            1 if is_own => format!("t >= {}", self.rng.u8(1..100)),
            2 if is_own => format!("t == {}", self.rng.u8(..3)),
            3 if group <= Group::Warp && self.knows_thread => "t < 32".into(),
            4 => format!(
                "({}) {} ({})",
                self.condition(Group::Block),
                self.pick(&["&&", "||"]),
                self.condition(group)
            ),
            5 if self.rng.bool() => self.pick(&["true", "false", "THREADS > 32"]).into(),
            6 | 7 => format!("{} % 3", self.number(group)),
            _ => format!("{} & {}", self.number(group), self.pick(&[1, 2])),
        }
    }

    /// A number that is the same in the threads of `group`.
    pub fn number(&mut self, group: Group) -> String {
        if group == Group::Thread || !self.knows_thread {
            return self.value();
        }
        let mut choices = vec![format!("ii[{}]", self.rng.u8(..)), "u".into(), "blockIdx.x".into()];
        if group != Group::Block {
            choices.extend(["w".into(), "(t / 32)".into()]);
        }
        let counters = self.counters.iter().filter(|(_, same_in)| *same_in >= group.max(Group::Warp));
        choices.extend(counters.map(|(name, _)| name.clone()));
        match [self.pick(&choices), self.pick(&choices)] {
            [first, second] if self.rng.bool() => format!("((unsigned){first} + (unsigned){second})"),
            [first, _] => format!("(unsigned){first}"),
        }
    }
}
