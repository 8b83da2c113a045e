//! A recorded search space: every configuration with its time, from CSV or Kernel Tuner's cache.

use super::{kernel_tuner, plain, read_text};
use anyhow::{Context, Result, bail, ensure};
use ktune_core::strategy::{Dimension, Domain, Level, Point, Prior};
use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

pub struct Recording {
    dimensions: Vec<Dimension>,
    /// By data row. `None` is a failure.
    pub times: Vec<Option<f64>>,
    rows: HashMap<Point, usize>,
    /// The same points in order, to look prefixes up in.
    sorted: BTreeSet<Point>,
}

#[derive(Default)]
struct Table {
    names: Vec<String>,
    rows: Vec<(Vec<Level>, Option<f64>)>,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let table = match kernel_tuner::is_cache(&text) {
            true => from_cache(path, &text)?,
            false => from_csv(&text).with_context(|| path.display().to_string())?,
        };
        Self::new(table).with_context(|| path.display().to_string())
    }

    fn new(table: Table) -> Result<Self> {
        ensure!(!table.rows.is_empty(), "it has no data rows");
        let dimension = |(column, name): (usize, &String)| {
            let mut values: Vec<&Level> = table.rows.iter().map(|(row, _)| &row[column]).collect();
            values.sort_by(|a, b| order(a, b));
            values.dedup();
            Dimension { name: name.clone(), values: values.into_iter().cloned().collect() }
        };
        let dimensions: Vec<_> = table.names.iter().enumerate().map(dimension).collect();
        let mut rows = HashMap::new();
        for (row, (levels, _)) in table.rows.iter().enumerate() {
            let point = dimensions.iter().zip(levels).filter_map(|(d, level)| position(d, level));
            if let Some(earlier) = rows.insert(point.collect::<Point>(), row) {
                bail!(
                    "data rows {earlier} and {row}, counted from 0, have the same parameters; a space is one \
                     kernel at one size on one device, and in CSV its parameters stand before `time_ms`"
                );
            }
        }
        let times = table.rows.iter().map(|(_, time)| *time).collect();
        Ok(Recording { dimensions, times, sorted: rows.keys().cloned().collect(), rows })
    }

    /// The data row of a valid point.
    pub fn row(&self, point: &[usize]) -> usize {
        self.rows[point]
    }

    /// What `other` says of this space. Parameters are matched by name; one that `other` lacks is
    /// taken to have its least value there.
    pub fn prior_from(&self, other: &Recording) -> Option<Prior> {
        let column = |d: &Dimension| other.dimensions.iter().position(|o| o.name == d.name);
        let columns: Vec<Option<usize>> = self.dimensions.iter().map(column).collect();
        columns.iter().flatten().next()?;
        let translate = |point: &Point| {
            let index = |(dimension, column): (&Dimension, &Option<usize>)| match *column {
                Some(column) => position(dimension, &other.dimensions[column].values[point[column]]),
                None => Some(0),
            };
            let own = self.dimensions.iter().zip(&columns).map(index).collect::<Option<Point>>()?;
            Some((own, other.times[other.rows[point]]))
        };
        Some(Prior { results: other.sorted.iter().filter_map(translate).collect() })
    }
}

impl Domain for Recording {
    fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    fn is_valid(&self, point: &[usize]) -> bool {
        self.rows.contains_key(point)
    }

    fn allows_prefix(&self, prefix: &[usize]) -> bool {
        let next = self.sorted.range(prefix.to_vec()..).next();
        next.is_some_and(|point| point.starts_with(prefix))
    }
}

fn position(dimension: &Dimension, level: &Level) -> Option<usize> {
    dimension.values.binary_search_by(|value| order(value, level)).ok()
}

fn order(a: &Level, b: &Level) -> std::cmp::Ordering {
    match (a, b) {
        (Level::Number(a), Level::Number(b)) => a.total_cmp(b),
        (Level::Text(a), Level::Text(b)) => a.cmp(b),
        _ => matches!(a, Level::Text(_)).cmp(&matches!(b, Level::Text(_))),
    }
}

fn level(cell: &str) -> Level {
    match cell.parse::<f64>() {
        // Adding zero turns -0 into 0.
        Ok(number) if number.is_finite() => Level::Number(number + 0.0),
        _ => Level::Text(cell.into()),
    }
}

fn from_cache(path: &Path, text: &str) -> Result<Table> {
    let mut table = Table::default();
    for trial in kernel_tuner::trials(path, text)? {
        table.names = trial.params.keys().cloned().collect();
        table.rows.push((trial.params.values().map(|value| level(&plain(value))).collect(), trial.time_ms));
    }
    Ok(table)
}

/// The parameters are the columns before `time_ms`.
fn from_csv(text: &str) -> Result<Table> {
    // Spreadsheets write semicolons or tabs too, and a title and empty rows.
    let names_time = |line: &&str| line.to_lowercase().contains("time_ms");
    let heading = text.lines().find(names_time).unwrap_or_default();
    let delimiter =
        [b',', b';', b'\t'].into_iter().rev().max_by_key(|&it| heading.split(char::from(it)).count());
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter.unwrap_or(b',')).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut records = reader.from_reader(text.as_bytes()).into_records();
    let time_column = |record: &csv::StringRecord| {
        record.iter().position(|name| name.eq_ignore_ascii_case("time_ms")).filter(|&column| column > 0)
    };
    let Some((time_column, header)) = records.by_ref().flatten().find_map(|it| Some((time_column(&it)?, it)))
    else {
        bail!("a line must name the parameters and then `time_ms`, separated by commas");
    };
    let columns: Vec<usize> = (0..time_column).filter(|&column| &header[column] != "compile_ms").collect();
    let mut table =
        Table { names: columns.iter().map(|&column| header[column].into()).collect(), rows: Vec::new() };
    for record in records {
        let record = record?;
        let line = record.position().map_or(0, csv::Position::line);
        if record.iter().all(str::is_empty) {
            continue;
        }
        ensure!(
            record.len() > time_column && record.iter().skip(header.len()).all(str::is_empty),
            "line {line} has {} cells, and the heading {}",
            record.len(),
            header.len()
        );
        let time = match &record[time_column] {
            "" => None,
            cell if cell.parse().is_ok_and(|time: f64| time.is_nan() || time == f64::INFINITY) => None,
            cell => Some(cell.parse().ok().filter(|time: &f64| time.is_finite() && *time >= 0.0).with_context(|| {
                format!("line {line}: `{cell}` is not a time such as 1.5; leave it empty for a variant that failed")
            })?),
        };
        table.rows.push((columns.iter().map(|&column| level(&record[column])).collect(), time));
    }
    Ok(table)
}
