//! The frame of a random kernel: its launch, its struct, its helpers and its first variables.

use super::expression::Type;
use super::{Family, Generator, Group, Helper, Place, Shape, Topic, Variable};

/// The number of blocks, and their shape. PoCL compiles the smallest blocks in other ways.
const ANY_LAUNCHES: [(usize, [usize; 3]); 4] =
    [(2, [1, 1, 1]), (2, [2, 1, 1]), (1, [3, 1, 1]), (2, [33, 1, 1])];
const WHOLE_WARPS: [(usize, [usize; 3]); 6] =
    [(1, [128, 1, 1]), (1, [128, 1, 1]), (2, [64, 1, 1]), (2, [32, 1, 1]), (2, [16, 4, 1]), (1, [8, 4, 2])];

/// What a kernel passes to the helpers that all its threads call.
const GROUP_PARAMETERS: &str = "const int *ii, unsigned *totals, unsigned *s, unsigned *ws, unsigned long long &sum, unsigned u, unsigned w";
pub const GROUP_ARGUMENTS: &str = "ii, totals, s, ws, sum, u, w";
const THREAD: &str = "const unsigned t = THREAD_INDEX, lane = t % 32;\n";
const RESULTS: &str = "row[0] ^= sum, row[1] += sum >> 32 ^ u ^ w;\n";
const KERNEL_EXIT: &str = "{ row[0] ^= sum; return; }";

impl Family {
    /// The kernel with this seed, as a conformance case.
    pub fn source(&'static self, seed: u64) -> String {
        let stream = self.name.bytes().fold(seed, |hash, byte| hash.wrapping_mul(257) ^ u64::from(byte));
        let mut rng = fastrand::Rng::with_seed(stream);
        let mut generator = Generator {
            has_plain_barriers: self.topics.contains(&Topic::Barriers) && rng.u8(..3) == 0,
            rng,
            family: self,
            variables: Vec::new(),
            counters: Vec::new(),
            fields: Vec::new(),
            bit_fields: Vec::new(),
            helpers: Vec::new(),
            group_helpers: 0,
            knows_thread: false,
            exit: "return sum;",
            names: 0,
        };
        generator.program()
    }
}

impl Place {
    fn top(depth: u32, group: Group, returning: Group) -> Self {
        Place { depth, group, breaking: None, continuing: None, returning: Some(returning) }
    }
}

impl Generator {
    fn program(&mut self) -> String {
        let has_warps = self.has(Topic::Warps) || self.has(Topic::LockStep);
        let launches = if has_warps || self.rng.u8(..3) > 0 { &WHOLE_WARPS[..] } else { &ANY_LAUNCHES };
        let (blocks, [x, y, z]) = self.pick(launches);
        let rows = if y * z > 1 { " + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)" } else { "" };
        let (first, second) = (self.generic(3), self.generic(2));
        let mut text = format!(
            "// launch: grid={blocks},1,1 block={x},{y},{z} shared=0\n\
             #ifndef IN_STEP\n#define IN_STEP(mask)\n#endif\n\
             #undef THREAD_INDEX\n#define THREAD_INDEX threadIdx.x{rows}\n\
             constexpr unsigned THREADS = {};\n\
             template <long long N> __device__ long long folded() {{ return N; }}\n\
             template <class T, class U> __device__ T mix(T a, const U &b) {{ return {first}; }}\n\
             template <class T, class U> __device__ void blend(T &a, U b) {{ a = {second}; }}\n\
             template <class T> __device__ void exchange(T &a, T &b) {{ T kept = a; a = b; b = kept; }}\n\
             template <class T> __device__ T either(bool first, T a, const T &b) {{ return first ? a : b; }}\n",
            x * y * z
        );
        text += &self.record();
        for index in 0..if self.family.depth > 1 { 3 } else { 1 } {
            text += &self.helper(index != 0);
        }
        self.knows_thread = true;
        let cooperates = has_warps || self.has(Topic::Barriers);
        for _ in 0..if cooperates { 2 } else { 0 } {
            text += &self.group_helper();
        }
        // A barrier does not wait for threads that have ended, but a shuffle would read from them.
        let returning = if has_warps { Group::Warp } else { Group::Thread };
        let returning =
            if self.has_plain_barriers || cooperates && self.rng.bool() { Group::Block } else { returning };
        text + &self.kernel(cooperates, returning)
    }

    fn kernel(&mut self, cooperates: bool, returning: Group) -> String {
        let width = self.pick(&[2, 4, 7]);
        let mut text = format!(
            "extern \"C\" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {{\n{THREAD}\
             const unsigned id = blockIdx.x * THREADS + t;\n\
             unsigned *row = (unsigned *)io + {width} * id, *totals = (unsigned *)io + 1000;\n\
             unsigned long long sum = 0;\nunsigned u = ii[300 + blockIdx.x], w = ii[400 + t / 32];\n"
        );
        (self.variables, self.exit) = (Vec::new(), KERNEL_EXIT);
        self.add_variable("id", Shape::Scalar(Type::UNSIGNED), false);
        if self.rng.bool() {
            self.add_variable("row", Shape::Row(width), true);
        }
        if self.rng.u8(..4) == 0 {
            text += "__shared__ unsigned rows[4 * THREADS];\nunsigned *own = rows + 4 * t;\n";
            text += "for (int j = 0; j < 4; j++) own[j] = j;\n";
            self.add_variable("own", Shape::Row(4), true);
        }
        if cooperates {
            text += "__shared__ unsigned s[THREADS], ws[THREADS];\ns[t] = ws[t] = t;\n__syncthreads();\n";
        }
        text += &self.first_variables(if self.family.depth > 1 { 6 } else { 3 }, "id");
        if self.has(Topic::Copies) || self.rng.u8(..3) < self.family.depth as u8 {
            text += &self.aggregate(Shape::Record);
        }
        let body = self.block(self.family.statements, Place::top(3, Group::Block, returning)) + RESULTS;
        let guard = self.condition(returning);
        text + &match self.rng.u8(..6) {
            0 => format!("if (({guard}) && u % 4 == 0) return;\n{body}}}\n"),
            1 => format!("if (({guard}) || u % 4 != 0) {{\n{body}}}\n}}\n"),
            _ => body + "}\n",
        }
    }

    fn add_variable(&mut self, name: &str, shape: Shape, is_mutable: bool) {
        self.variables.push(Variable { name: name.into(), shape, is_mutable });
    }

    fn first_variables(&mut self, count: usize, thread: &str) -> String {
        let variable = |index| {
            let (ty, scale) = (self.ty(), self.pick(&["", " * 0x9e3779b97f4a7c15ull", " % 3"]));
            format!(
                "{} {} = ii[8 * {thread} + {index}]{scale};\n",
                ty.name,
                self.declare(Shape::Scalar(ty), true)
            )
        };
        (0..count).map(variable).collect()
    }

    fn record(&mut self) -> String {
        let mut text = String::from("struct S {\n");
        let mut types = [(); 4].map(|()| self.ty());
        let bit_fields = if self.has(Topic::Copies) { self.rng.usize(..4) } else { 0 };
        // kport refuses a bit-field that C++ would place beside a narrow member.
        if bit_fields > 0 {
            types[3] = types[3].promoted();
        }
        for (ty, length) in types.into_iter().zip([None, None, Some(3), None]) {
            let name =
                self.declare(length.map_or(Shape::Scalar(ty), |length| Shape::Array(ty, length)), true);
            text += &format!("{} {name}{};\n", ty.name, length.map_or(String::new(), |it| format!("[{it}]")));
        }
        for _ in 0..bit_fields {
            let (name, width) = (self.name("b"), self.rng.u32(1..20));
            text += &format!("{} {name} : {width};\n", self.pick(&["int", "unsigned"]));
            self.bit_fields.push((name, width));
        }
        let (ty, statements) = (self.ty(), [(); 2].map(|()| self.assignment()).concat());
        let result = self.expression(2).text;
        text += &format!(
            "__device__ {} step() {{\nunsigned sum = 0;\n{statements}return sum ^ {result};\n}}\n}};\n",
            ty.name
        );
        self.fields = std::mem::take(&mut self.variables);
        text
    }

    fn helper(&mut self, is_pure: bool) -> String {
        let types @ [result, by_value, by_reference] = [(); 3].map(|()| self.ty());
        self.variables.clear();
        self.add_variable("N", Shape::Scalar(Type::INT), false);
        let a = self.declare(Shape::Scalar(by_value), true);
        let b = self.declare(Shape::Scalar(by_reference), !is_pure);
        let s = self.declare(Shape::Record, !is_pure);
        let (name, constness) = (format!("f{}", self.helpers.len()), if is_pure { "const " } else { "" });
        let body = self.block(3, Place::top(1, Group::Thread, Group::Thread));
        let (test, early) = (self.expression(1).text, self.expression(1).text);
        self.helpers.push(Helper { name: name.clone(), types, is_pure });
        format!(
            "template <int N> __device__ {} {name}({} {a}, {constness}{} &{b}, {constness}S &{s}) {{\n\
             unsigned long long sum = N;\n{body}if ({test} & 1) return {early};\nreturn sum ^ sum >> 32;\n}}\n",
            result.name, by_value.name, by_reference.name
        )
    }

    fn group_helper(&mut self) -> String {
        (self.variables, self.exit) = (Vec::new(), "return;");
        let variables = self.first_variables(2, "t");
        let body = self.block(2, Place::top(2, Group::Block, Group::Block));
        self.group_helpers += 1;
        format!(
            "__device__ void g{}({GROUP_PARAMETERS}) {{\n{THREAD}{variables}{body}}}\n",
            self.group_helpers - 1
        )
    }
}
