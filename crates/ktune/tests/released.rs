//! What a release stored still serves. None of this needs a device.

use std::path::Path;
use std::process::Command;

use ktune_db::Contents;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/released");

#[test]
fn the_database_and_its_export_hold_the_same() {
    let [database, export] = ["database-1.sqlite", "export-1.json"]
        .map(|name| Contents::read(&Path::new(FOLDER).join(name)).unwrap());
    assert_eq!((database.trials.len(), database.winners.len()), (6, 3));
    assert_eq!(database, export);
}

#[test]
fn winners_of_unchanged_kernels_embed_as_fresh() {
    for stored in ["database-1.sqlite", "export-1.json"] {
        let arguments = ["embed", "--deny-stale", "--db", stored, "steps.cl", "plain.cu"];
        let output =
            Command::new(env!("CARGO_BIN_EXE_ktune")).args(arguments).current_dir(FOLDER).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let header = String::from_utf8(output.stdout).unwrap();
        assert!(header.contains("ktune_sum") && header.contains("ktune_twice"), "{stored}");
    }
}
