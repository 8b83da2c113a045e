//! Random kernels with no undefined behaviour, as cases whose expected result is the host compiler's.

mod barriers;
mod expression;
mod statement;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Failed;

use expression::{TYPES, Type};

/// Runs the kernel on the inputs of every case, with a thread of the host for each of its own.
const HOST: &str = r#"#include <pthread.h>
#include <stdio.h>
#define __device__
#define __global__
#define __shared__ static
thread_local struct { unsigned x; } threadIdx;
pthread_barrier_t block;
void __syncthreads() { pthread_barrier_wait(&block); }
#include "k.cu"
int ii[1024], io[2048];
void *run(void *index) { return threadIdx.x = (size_t)index, k(ii, 0, io, 0), nullptr; }
int main() {
    pthread_t threads[THREADS];
    if (!fread(ii, sizeof ii, 1, stdin) || pthread_barrier_init(&block, 0, THREADS)) return 1;
    for (size_t index = 0; index < THREADS; index++)
        if (pthread_create(threads + index, 0, run, (void *)index)) return 1;
    for (pthread_t thread : threads) pthread_join(thread, 0);
    return !fwrite(io, sizeof io, 1, stdout);
}
"#;

/// Gives the source of the kernel with this seed.
pub type Family = fn(u64) -> String;

pub const FAMILIES: [(&str, Family); 2] =
    [("kernel", |seed| Generator::new(seed).program()), ("barriers", barriers::program)];

/// `KPORT_RANDOM_KERNELS` is a count, or `FIRST..END`.
pub fn seeds() -> Range<u64> {
    let given = std::env::var("KPORT_RANDOM_KERNELS").unwrap_or("6".into());
    let (first, end) = given.split_once("..").unwrap_or(("0", &given));
    let number = |text: &str| text.parse().expect("KPORT_RANDOM_KERNELS is a count, or FIRST..END");
    number(first)..number(end)
}

fn heading(threads: usize) -> String {
    format!("// launch: grid=1,1,1 block={threads},1,1 shared=0\n#define THREADS {threads}\n")
}

/// Writes the case and its expected result into `folder`.
pub fn write_case(source: &str, folder: &Path) -> Result<PathBuf, Failed> {
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("k.cu"), source)?;
    std::fs::write(folder.join("host.cpp"), HOST)?;
    let [inputs, ..] = crate::case::buffers();
    std::fs::write(folder.join("ii"), inputs.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
    // The sanitiser traps if the generator has made undefined behaviour after all.
    let script = "c++ -std=c++17 -w -fsigned-char -fsanitize=undefined -fsanitize-undefined-trap-on-error \
                  -pthread host.cpp -o host && ./host < ii > k.expected";
    let output = Command::new("sh").args(["-c", script]).current_dir(folder).output()?;
    if !output.status.success() {
        return Err(format!("on the host: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(folder.join("k.cu"))
}

#[derive(Clone)]
enum Shape {
    Scalar(Type),
    Array(Type, usize),
    /// The program's one struct, `S`.
    Record,
}

#[derive(Clone)]
struct Variable {
    name: String,
    shape: Shape,
    is_mutable: bool,
}

/// `R name<N>(A a, B &b, S &s)`. A pure one takes its references as `const`.
#[derive(Clone)]
struct Helper {
    name: String,
    types: [Type; 3],
    is_pure: bool,
}

struct Generator {
    rng: fastrand::Rng,
    /// Those in scope.
    variables: Vec<Variable>,
    fields: Vec<Variable>,
    helpers: Vec<Helper>,
    names: usize,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        Generator { rng, variables: Vec::new(), fields: Vec::new(), helpers: Vec::new(), names: 0 }
    }

    fn program(&mut self) -> String {
        let mut text = heading(128);
        text += "template <long long N> __device__ long long folded() { return N; }\n";
        let (first, second) = (self.generic(3), self.generic(2));
        text +=
            &format!("template <class T, class U> __device__ T mix(T a, const U &b) {{ return {first}; }}\n");
        text +=
            &format!("template <class T, class U> __device__ void blend(T &a, U b) {{ a = {second}; }}\n");
        text += &self.record();
        for index in 0..3 {
            text += &self.helper(index != 1);
        }
        text += "extern \"C\" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {\n";
        text += "unsigned long long sum = 0;\nconst int *in = ii + 8 * threadIdx.x;\n";
        self.variables.clear();
        for index in 0..7 {
            let ty = self.ty();
            let name = self.declare(Shape::Scalar(ty), true);
            let scale = self.pick(&["", " * 0x9e3779b97f4a7c15ull", " % 3"]);
            text += &format!("{} {name} = in[{index}]{scale};\n", ty.name);
        }
        text += &self.aggregate(Shape::Record);
        text += &self.block(24, 3, false);
        text + "io[2 * threadIdx.x] = sum;\nio[2 * threadIdx.x + 1] = sum >> 32;\n}\n"
    }

    fn record(&mut self) -> String {
        let mut text = String::from("struct S {\n");
        for length in [None, None, Some(3), None] {
            let ty = self.ty();
            let name =
                self.declare(length.map_or(Shape::Scalar(ty), |length| Shape::Array(ty, length)), true);
            text += &format!("{} {name}{};\n", ty.name, length.map_or(String::new(), |it| format!("[{it}]")));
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
        self.variables =
            vec![Variable { name: "N".into(), shape: Shape::Scalar(Type::INT), is_mutable: false }];
        let a = self.declare(Shape::Scalar(by_value), true);
        let b = self.declare(Shape::Scalar(by_reference), !is_pure);
        let s = self.declare(Shape::Record, !is_pure);
        let (name, constness) = (format!("f{}", self.helpers.len()), if is_pure { "const " } else { "" });
        let (body, test, early) = (self.block(3, 1, false), self.expression(1).text, self.expression(1).text);
        self.helpers.push(Helper { name: name.clone(), types, is_pure });
        format!(
            "template <int N> __device__ {} {name}({} {a}, {constness}{} &{b}, {constness}S &{s}) {{\n\
             unsigned long long sum = N;\n{body}if ({test} & 1) return {early};\nreturn sum ^ sum >> 32;\n}}\n",
            result.name, by_value.name, by_reference.name
        )
    }

    fn declare(&mut self, shape: Shape, is_mutable: bool) -> String {
        self.names += 1;
        let name = format!("v{}", self.names);
        self.variables.push(Variable { name: name.clone(), shape, is_mutable });
        name
    }

    fn ty(&mut self) -> Type {
        self.pick(&TYPES)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}
