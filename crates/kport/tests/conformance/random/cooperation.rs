//! Kernels with barriers in nested branches and loops. All threads of the block reach each barrier, and none races.

use fastrand::Rng;

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    /// All threads are here, so they may wait.
    is_together: bool,
    /// A `break` here takes no thread past a barrier that another reaches.
    may_break: bool,
    /// The helpers that are already declared.
    helpers: usize,
}

struct Generator {
    rng: Rng,
    /// Loop counters that are the same in all threads.
    counters: Vec<String>,
    names: usize,
    /// Its barriers are in plain loops alone, which PoCL is given as they are.
    is_plain: bool,
}

const HELPERS: usize = 2;
const RESULTS: &str = "io[2 * t] = a;\nio[2 * t + 1] = b ^ u;\n";
const PARAMETERS: &str = "const int *ii, unsigned *s, unsigned &a, unsigned &b, unsigned u";

pub fn program(seed: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), counters: Vec::new(), names: 0, is_plain: seed % 3 == 2 };
    // PoCL compiles the smallest blocks in other ways.
    let mut text = super::heading(generator.rng.choice([1, 2, 3, 33, 128, 128]).unwrap());
    let place = |depth, helpers| Place { depth, is_together: true, may_break: false, helpers };
    for index in 0..HELPERS {
        let body = generator.block(2, place(2, index));
        text += &format!("__device__ void f{index}({PARAMETERS}) {{\nunsigned t = threadIdx.x;\n{body}}}\n");
    }
    let (body, guard) = (generator.block(4, place(3, HELPERS)), generator.uniform());
    let body = match generator.rng.u8(..4) {
        0 => format!("if ({guard} % 8 == 0) return;\n{body}{RESULTS}"),
        1 => format!("if ({guard} % 8) {{\n{body}{RESULTS}}}\n"),
        _ => body + RESULTS,
    };
    text + &format!(
        "extern \"C\" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {{\n\
         __shared__ unsigned s[THREADS];\nunsigned t = threadIdx.x, a = ii[t], b = ii[t + 128], u = ii[300];\n\
         {body}}}\n"
    )
}

impl Generator {
    fn block(&mut self, most: usize, place: Place) -> String {
        (0..self.rng.usize(most / 2..=most).max(1)).map(|_| self.statement(place)).collect()
    }

    fn statement(&mut self, place: Place) -> String {
        let inner = Place { depth: place.depth.saturating_sub(1), ..place };
        let alone = Place { is_together: false, may_break: !place.is_together && place.may_break, ..inner };
        let target = if self.rng.bool() { "a" } else { "b" };
        let may_choose = !(self.is_plain && place.is_together);
        match self.rng.u8(..if place.depth == 0 { 8 } else { 16 }) {
            0 | 1 if place.is_together => format!(
                "s[t] = {};\n__syncthreads();\n{target} += s[(t + {}) % THREADS];\n__syncthreads();\n",
                self.varying(),
                self.uniform()
            ),
            2 if place.is_together => "__syncthreads();\n".into(),
            3 if place.is_together => format!("u = u * 5 + {};\n", self.uniform()),
            4 if place.is_together && place.helpers > 0 => {
                format!("f{}(ii, s, a, b, u);\n", self.rng.usize(..place.helpers))
            }
            5 if place.may_break && may_choose => {
                let jump = if self.rng.bool() { "break" } else { "continue" };
                format!("if ({}) {jump};\n", self.condition(place.is_together))
            }
            6 if place.is_together && may_choose && self.rng.u8(..4) == 0 => {
                let last_words = if place.helpers == HELPERS { RESULTS } else { "" };
                format!("if ({}) {{\n{last_words}return;\n}}\n", self.condition(true))
            }
            0..=7 => format!("{target} = {target} * 3 + {};\n", self.varying()),
            8 | 9 => self.branch(alone),
            10 => self.looping(alone),
            11..=13 if may_choose => self.branch(if place.is_together { inner } else { alone }),
            _ => self.looping(if place.is_together { inner } else { alone }),
        }
    }

    fn branch(&mut self, inside: Place) -> String {
        let text = format!("if ({}) {{\n{}}}", self.condition(inside.is_together), self.block(3, inside));
        if self.rng.bool() { text + "\n" } else { format!("{text} else {{\n{}}}\n", self.block(2, inside)) }
    }

    fn looping(&mut self, inside: Place) -> String {
        self.names += 1;
        let i = format!("i{}", self.names);
        let rounds = if inside.is_together { self.uniform() } else { self.varying() };
        let outer = self.counters.len();
        self.counters.extend(inside.is_together.then(|| i.clone()));
        let body = self.block(3, Place { may_break: true, ..inside });
        self.counters.truncate(outer);
        match self.rng.u8(..4) {
            0 => format!("unsigned {i} = {rounds} % 3;\ndo {{\n{body}}} while (++{i} < 3);\n"),
            1 => format!("for (unsigned {i} = 4; {i} > 0; {i} >>= 1) {{\n{body}}}\n"),
            _ => format!("for (unsigned {i} = 0, n{i} = {rounds} % 4; {i} < n{i}; {i}++) {{\n{body}}}\n"),
        }
    }

    fn condition(&mut self, is_uniform: bool) -> String {
        match self.rng.u8(..4) {
            0 if !is_uniform => format!("t < {} % THREADS", self.uniform()),
            1 if !is_uniform => format!("t >= {} && {} % 3", self.rng.u8(1..100), self.varying()),
            2 if !is_uniform => format!("t == {}", self.rng.u8(..3)),
            _ if !is_uniform => format!("{} & 2", self.varying()),
            0 => format!("{} % 3 == 1", self.uniform()),
            _ => format!("{} % 3", self.uniform()),
        }
    }

    fn uniform(&mut self) -> String {
        let input = format!("(unsigned)ii[{}]", self.rng.u8(..));
        match self.rng.choice(&self.counters) {
            Some(counter) if self.rng.bool() => format!("({counter} + {input})"),
            Some(counter) if self.rng.bool() => counter.clone(),
            _ if self.rng.u8(..3) == 0 => "u".into(),
            _ => input,
        }
    }

    fn varying(&mut self) -> String {
        let own = self.rng.choice(["a", "b", "t", "(a >> 3)", "(unsigned)ii[b % 1024]"]).unwrap();
        format!("({own} ^ {})", self.uniform())
    }
}
