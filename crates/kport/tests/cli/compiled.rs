//! Input that is already compiled.

use crate::{Folder, assert_holds};

#[test]
fn every_command_refuses_ptx_and_binaries_by_name() {
    let ptx = b"//\n// Generated\n\n.version 8.0\n.target sm_80\n";
    let files: [(&str, &[u8], &str); 5] = [
        ("k.PTX", b"", "is PTX"),
        ("ptx.cu", ptx, "is PTX"),
        ("k.cubin", b"", "is a device binary"),
        ("k.bin", b"\x7fELF\x02\x01", "is a binary"),
        ("spirv.cl", b"\x03\x02\x23\x07", "is SPIR-V"),
    ];
    for (name, contents, format) in files {
        for command in ["cuda2cl", "cl2cuda", "check", "cc"] {
            let output = Folder::with(name, contents).kport(command, &[name]);
            assert_eq!(output.status.code(), Some(1), "{command} {name}");
            assert_holds(&String::from_utf8_lossy(&output.stderr), &[name, format, "source"]);
        }
    }
}
