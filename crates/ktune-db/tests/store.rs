use ktune_db::*;
use ktune_model::*;
use std::{fs, path::Path};

fn trial(key: &str) -> Trial {
    Trial {
        key: key.into(),
        problem: Problem {
            kernel: "blur'; DROP TABLE trials; --".into(),
            file: "blur.cl".into(),
            revision: "r1".into(),
            size: [("n".into(), 1024)].into(),
        },
        device: Device {
            api: Api::OpenCl,
            vendor: "intel".into(),
            name: "Xeon".into(),
            architecture: "x86_64".into(),
            kind: DeviceKind::Cpu,
            platform: "Portable Computing Language".into(),
            driver: "3.1".into(),
        },
        params: serde_json::from_str(r#"{"WG": 64, "MODE": "fast", "ALPHA": 0.1}"#).unwrap(),
        is_reference: true,
        status: Status::Ok,
        reason: String::new(),
        time_ms: Some(1.5),
        error_ms: Some(0.01),
        runs: 9,
        rematched: false,
        limit_s: None,
        code: "c".into(),
        build_log: "warning".into(),
        tried_at: 1,
        measured_at: 2,
    }
}

fn winner(trial: &Trial) -> Winner {
    Winner {
        problem: trial.problem.clone(),
        device: trial.device.clone(),
        trial: trial.key.clone(),
        params: trial.params.clone(),
        time_ms: 1.5,
        source: "kernel void blur() {}".into(),
        binary: vec![0, 255, 7],
        details: Details::default(),
        decided_at: 3,
    }
}

fn refusal(path: &Path) -> Error {
    let before = fs::read(path).unwrap();
    let error = Database::open(path).err().expect("a refusal");
    assert!(Database::open_read_only(path).is_err());
    assert_eq!(fs::read(path).unwrap(), before);
    error
}

const RELEASED: &[u8] = include_bytes!("../../../tests/released/database-1.sqlite");

#[test]
fn records_come_back_as_they_went_in() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.db");
    let (trial, database) = (trial("a"), Database::open(&path).unwrap());
    database.put_trial(&trial).unwrap();
    database.put_trial(&trial).unwrap();
    database.put_winner(&winner(&trial)).unwrap();

    let reader = Database::open_read_only(&path).unwrap();
    let found = reader.winner(&trial.problem, &trial.device).unwrap();
    assert_eq!(found, Some(winner(&trial)));
    assert!(reader.put_trial(&trial).is_err());
    assert_eq!(reader.trials(Filter::default()).unwrap(), [trial]);
}

#[test]
fn a_new_driver_is_another_device() {
    let directory = tempfile::tempdir().unwrap();
    let database = Database::open(&directory.path().join("a.db")).unwrap();
    let mut trial = trial("a");
    database.put_trial(&trial).unwrap();
    trial.device.driver = "3.2".into();
    let filter = Filter { device: Some(&trial.device), ..Filter::default() };
    assert_eq!(database.trials(filter).unwrap(), []);
}

#[test]
fn a_winner_that_later_fails_is_withdrawn() {
    let directory = tempfile::tempdir().unwrap();
    let database = Database::open(&directory.path().join("a.db")).unwrap();
    let mut trial = trial("a");
    database.put_winner(&winner(&trial)).unwrap();
    (trial.status, trial.time_ms) = (Status::Wrong, None);
    database.put_trial(&trial).unwrap();
    assert_eq!(database.winners(Filter::default()).unwrap(), []);
}

#[test]
fn a_failed_change_leaves_nothing_behind() {
    let directory = tempfile::tempdir().unwrap();
    let database = Database::open(&directory.path().join("a.db")).unwrap();
    let result: Result<(), Error> = database.atomically(|| {
        database.put_trial(&trial("a"))?;
        Err(Error::Missing("b.db".into()))
    });
    assert!(result.is_err());
    assert_eq!(database.trials(Filter::default()).unwrap(), []);
}

#[test]
fn foreign_newer_and_damaged_files_are_refused_untouched() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name: &str| directory.path().join(name);
    let run = |name: &str, sql: &str| {
        let connection = rusqlite::Connection::open(path(name)).unwrap();
        connection.execute_batch(sql).unwrap();
    };
    fs::write(path("text"), "not a database, but somebody's notes").unwrap();
    assert!(matches!(refusal(&path("text")), Error::Foreign(_)));

    run("other", "CREATE TABLE songs (title)");
    assert!(matches!(refusal(&path("other")), Error::Foreign(_)));

    drop(Database::open(&path("newer")).unwrap());
    run("newer", "PRAGMA user_version = 99");
    assert!(matches!(refusal(&path("newer")), Error::Newer(_, 99)));

    fs::write(path("byte"), "\n").unwrap();
    assert!(matches!(refusal(&path("byte")), Error::Foreign(_)));

    drop(Database::open(&path("altered")).unwrap());
    run("altered", "ALTER TABLE trials RENAME COLUMN reason TO why");
    assert!(refusal(&path("altered")).to_string().contains("lacks the column trials.reason"));

    drop(Database::open(&path("damaged")).unwrap());
    let mut bytes = fs::read(path("damaged")).unwrap();
    bytes[4096..12288].fill(0x55);
    fs::write(path("damaged"), bytes).unwrap();
    assert!(matches!(refusal(&path("damaged")), Error::Corrupt(..)));
}

#[test]
fn a_database_that_is_cut_short_or_has_lost_a_page_is_refused_untouched() {
    let directory = tempfile::tempdir().unwrap();
    let (path, whole) = (directory.path().join("a.db"), RELEASED);
    for at in (0..whole.len()).step_by(4096) {
        let mut zeroed = whole.to_vec();
        zeroed[at..at + 4096].fill(0);
        for damaged in [&zeroed, &whole[..at + 50]] {
            fs::write(&path, damaged).unwrap();
            // The last page of a binary has no structure to break, so there it is the checksum that notices.
            let error =
                Database::open(&path).and_then(|database| database.winners(Filter::default())).unwrap_err();
            assert!(error.to_string().contains("left untouched"), "at {at}: {error}");
            assert_eq!(fs::read(&path).unwrap(), *damaged);
        }
    }
}

#[test]
fn a_file_saved_with_other_line_ends_is_unchanged() {
    let input = |role: InputRole| InputFile { role, path: "k".into(), hash: role.hash(b"a\nb") };
    assert!(input(InputRole::Kernel).matches("\u{feff}a\r\nb".as_bytes()));
    assert!(!input(InputRole::Kernel).matches(b"a\nc") && !input(InputRole::Data).matches(b"a\r\nb"));
}

#[test]
fn a_database_of_format_1_still_opens() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("old.db");
    fs::write(&path, RELEASED).unwrap();
    for database in [Database::open_read_only(&path), Database::open(&path)].map(Result::unwrap) {
        let trials = database.trials(Filter::default()).unwrap();
        assert_eq!(trials.len(), 6);
        let trial = trials.iter().find(|trial| trial.problem.file == "plain.cu").unwrap();
        let winner = database.winner(&trial.problem, &trial.device).unwrap().unwrap();
        assert_eq!(winner.details.launches[0].arguments[2].expression, "n");
        assert!(database.winners(Filter::default()).unwrap().contains(&winner));
    }
    let text = directory.path().join("old.json");
    let contents = Contents::read(&path).unwrap();
    let utf16: Vec<_> = format!("\u{feff}{}", contents.to_text().unwrap())
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(&text, utf16).unwrap();
    assert_eq!(Contents::read(&text).unwrap(), contents);
}
