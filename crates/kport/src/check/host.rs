//! OpenCL host code: calls that are newer than the target, or deprecated in it.

use std::path::Path;

use anyhow::{Context, Result};
use kport_translate::survey::Place;
use tree_sitter::{Node, Parser};

use super::report::{Finding, Report};
use super::rules::{self, Severity};
use super::target::{Target, version_name};

/// The functions that a version added, and what older ones have instead.
#[rustfmt::skip]
const ADDED: &[(u32, &str, &str)] = &[
    (110, "clCreateSubBuffer", "pass the offset to the kernel"),
    (110, "clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect", "transfer each row, with the function of this name without Rect"),
    (110, "clCreateUserEvent clSetUserEventStatus clSetEventCallback", "use clWaitForEvents on the host"),
    (110, "clSetMemObjectDestructorCallback", "use clFinish, and then free the memory"),
    (120, "clCreateImage", "use clCreateImage2D or clCreateImage3D"),
    (120, "clCreateFromGLTexture", "use clCreateFromGLTexture2D or clCreateFromGLTexture3D"),
    (120, "clEnqueueFillBuffer clEnqueueFillImage", "use clEnqueueWriteBuffer, clEnqueueWriteImage or a kernel"),
    (120, "clEnqueueMarkerWithWaitList", "use clEnqueueMarker"),
    (120, "clEnqueueBarrierWithWaitList", "use clEnqueueBarrier or clEnqueueWaitForEvents"),
    (120, "clCompileProgram clLinkProgram clCreateProgramWithBuiltInKernels", "use clBuildProgram on one source"),
    (120, "clGetExtensionFunctionAddressForPlatform", "use clGetExtensionFunctionAddress"),
    (120, "clUnloadPlatformCompiler", "use clUnloadCompiler"),
    (120, "clCreateSubDevices clRetainDevice clReleaseDevice", "use the whole device, which needs no reference count"),
    (120, "clGetKernelArgInfo", "keep the kernel's signature on the host"),
    (120, "clEnqueueMigrateMemObjects", "leave it out: a buffer moves when it is used"),
    (200, "clCreateCommandQueueWithProperties", "use clCreateCommandQueue"),
    (200, "clCreateSamplerWithProperties", "use clCreateSampler"),
    (200, "clSVMAlloc clSVMFree clEnqueueSVMFree", "use clCreateBuffer and clReleaseMemObject"),
    (200, "clSetKernelArgSVMPointer clSetKernelExecInfo", "use clSetKernelArg with a buffer"),
    (200, "clEnqueueSVMMap clEnqueueSVMUnmap", "use clEnqueueMapBuffer and clEnqueueUnmapMemObject"),
    (200, "clEnqueueSVMMemcpy clEnqueueSVMMemFill", "use clEnqueueCopyBuffer or clEnqueueWriteBuffer"),
    (200, "clCreatePipe clGetPipeInfo", "use a buffer and an atomic counter"),
    (210, "clCreateProgramWithIL", "use clCreateProgramWithSource, or the extension's clCreateProgramWithILKHR"),
    (210, "clCloneKernel", "use clCreateKernel, and set the arguments again"),
    (210, "clGetKernelSubGroupInfo", "use the extension's clGetKernelSubGroupInfoKHR"),
    (210, "clGetHostTimer clGetDeviceAndHostTimer", "use clGetEventProfilingInfo"),
    (210, "clEnqueueSVMMigrateMem", "leave it out: memory moves when it is used"),
    (210, "clSetDefaultDeviceCommandQueue", "create the queue with CL_QUEUE_ON_DEVICE_DEFAULT"),
    (220, "clSetProgramSpecializationConstant", "pass -D to clBuildProgram"),
    (220, "clSetProgramReleaseCallback", "clean up after clReleaseProgram"),
    (300, "clCreateBufferWithProperties", "use clCreateBuffer"),
    (300, "clCreateImageWithProperties", "use clCreateImage"),
    (300, "clSetContextDestructorCallback", "clean up after clReleaseContext"),
];

#[rustfmt::skip]
const DEPRECATED: &[(u32, &str, &str)] = &[
    (110, "clSetCommandQueueProperty", "give the properties when the queue is created"),
    (120, "clCreateImage2D clCreateImage3D", "use clCreateImage"),
    (120, "clCreateFromGLTexture2D clCreateFromGLTexture3D", "use clCreateFromGLTexture"),
    (120, "clEnqueueMarker", "use clEnqueueMarkerWithWaitList"),
    (120, "clEnqueueBarrier clEnqueueWaitForEvents", "use clEnqueueBarrierWithWaitList"),
    (120, "clUnloadCompiler", "use clUnloadPlatformCompiler"),
    (120, "clGetExtensionFunctionAddress", "use clGetExtensionFunctionAddressForPlatform"),
    (200, "clCreateCommandQueue", "use clCreateCommandQueueWithProperties"),
    (200, "clCreateSampler", "use clCreateSamplerWithProperties"),
    (200, "clEnqueueTask", "use clEnqueueNDRangeKernel with sizes of 1"),
    (300, "clSetProgramReleaseCallback", "clean up after clReleaseProgram"),
];

fn look_up(table: &[(u32, &str, &'static str)], name: &str) -> Option<(u32, &'static str)> {
    table
        .iter()
        .find(|(_, names, _)| names.split(' ').any(|known| known == name))
        .map(|&(version, _, help)| (version, help))
}

pub fn check(path: &Path, source: &str, targets: &[Target], report: &mut Report) -> Result<()> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_c::LANGUAGE.into())?;
    let code = without_raw_strings(source);
    let tree = parser.parse(&code, None).with_context(|| format!("cannot parse {}", path.display()))?;
    for (name, offset) in calls(tree.root_node(), &code) {
        for target in targets.iter().filter(|target| !target.is_cuda()) {
            let (rule, severity, state, (version, help)) =
                match (look_up(ADDED, name), look_up(DEPRECATED, name)) {
                    (Some(added), _) if added.0 > target.version => {
                        (rules::HOST_TOO_NEW, Severity::Error, "needs", added)
                    }
                    (_, Some(ended)) if ended.0 <= target.version => {
                        (rules::HOST_DEPRECATED, Severity::Warning, "is deprecated since", ended)
                    }
                    _ => continue,
                };
            let message = format!("`{name}` {state} OpenCL {}", version_name(version));
            report.add(
                target,
                Finding {
                    rule,
                    severity,
                    place: Place::at(path, source, offset),
                    message,
                    help: Some(help.into()),
                },
            );
        }
    }
    Ok(())
}

/// Each `clName(` that is no declaration, and that no test of the OpenCL version guards. It need not have parsed as a
/// call, so C++ and macros are covered too.
fn calls<'a>(root: Node, source: &'a str) -> Vec<(&'a str, usize)> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        let tested = node.child_by_field_name("condition").or(node.child_by_field_name("name"));
        let tested =
            tested.filter(|_| node.kind().starts_with("preproc_")).map(|test| &source[test.byte_range()]);
        let is_guard = tested.is_some_and(|test| {
            ["CL_VERSION_", "OPENCL_VERSION"].iter().any(|word| test.contains(word))
                && !is_include_guard(node, test, source)
        });
        let is_prototype = node.kind() == "function_declarator"
            && !source[..node.start_byte()].trim_end().ends_with([')', '{', '}', ';', '='])
            && !std::iter::successors(node.parent(), Node::parent)
                .any(|outer| outer.kind() == "compound_statement");
        match node.kind() {
            _ if is_guard || is_prototype => {}
            _ if tested == Some("0") => pending.extend(node.child_by_field_name("alternative")),
            _ if tested == Some("1") => {
                let dead = node.child_by_field_name("alternative");
                pending.extend(node.children(&mut node.walk()).filter(|child| Some(*child) != dead));
            }
            "identifier" | "type_identifier" | "preproc_arg" => {
                let text = &source[node.byte_range()];
                let starts = text.match_indices("cl").filter(|(index, _)| ends_in_code(&text[..*index]));
                let starts = starts.map(|(index, _)| node.start_byte() + index);
                found.extend(starts.filter_map(|start| Some((called_name(source, start)?, start))));
            }
            _ => pending.extend(node.children(&mut node.walk())),
        }
    }
    found
}

/// C's grammar would read the lines of C++'s `R"(…)"` as code. Every offset stays.
fn without_raw_strings(source: &str) -> String {
    let (mut code, mut rest) = (String::new(), source);
    while let Some((before, after)) = rest.split_once("R\"") {
        code.extend([before, "R\""]);
        rest = after;
        let is_code = ends_in_code(code[..code.len() - 1].rsplit('\n').next().unwrap_or_default());
        let delimiter = after.char_indices().take(17).find(|(_, c)| *c == '(').map(|(end, _)| &after[..end]);
        let closer = delimiter.filter(|_| is_code).map(|delimiter| format!("){delimiter}\""));
        if let Some(end) = closer.and_then(|closer| Some(after.find(&closer)? + closer.len() - 1)) {
            code.extend(std::iter::repeat_n(' ', end));
            rest = &after[end..];
        }
    }
    code + rest
}

/// `#ifndef NAME` and then `#define NAME` with no value.
fn is_include_guard(node: Node, name: &str, source: &str) -> bool {
    let first = node.named_children(&mut node.walk()).skip(1).find(|child| child.kind() != "comment");
    first.is_some_and(|first| source[first.byte_range()].split_whitespace().eq(["#define", name]))
}

/// Whether this start of a macro's body ends outside its strings and comments, which the grammar does not part.
fn ends_in_code(text: &str) -> bool {
    let (mut rest, mut quote) = (text.chars().peekable(), None);
    while let Some(c) = rest.next() {
        match (quote, c) {
            (Some(_), '\\') => drop(rest.next()),
            (Some(open), _) if open == c => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '/') if rest.peek() == Some(&'/') => return false,
            _ => {}
        }
    }
    quote.is_none()
}

fn called_name(source: &str, start: usize) -> Option<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (name, rest) = source[start..].split_at(source[start..].find(|c| !is_word(c))?);
    (!source[..start].ends_with(is_word) && rest.trim_start().starts_with('(')).then_some(name)
}
