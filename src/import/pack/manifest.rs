//! A pack's `run.json`: which pieces make up each run. Everything it claims is checked before a piece is fetched.

use serde_json::Value;
#[cfg(not(target_arch = "wasm32"))]
use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

use crate::base::json;
use crate::base::limits::{
    Limit, MAX_HELD_BYTES, MAX_RECORD_BYTES, MAX_ROLLOUTS, MAX_RUNS_IN_FILE, MAX_UNPACKED_BYTES,
};
use crate::import::Fault;
use crate::run::excerpt;

pub const FORMAT: &str = "rollscope-pack";
pub const VERSION: u32 = 1;
#[cfg(not(target_arch = "wasm32"))]
pub const MANIFEST_FILE: &str = "run.json";
pub const PIECES_FOLDER: &str = "pieces";
/// A piece may end with a record of the largest size.
pub const MAX_PIECE_BYTES: u64 = MAX_RECORD_BYTES as u64 + (8 << 20);

/// A piece, named by a hash of its unpacked bytes. No other path can be expressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Piece {
    pub hash: u128,
    pub size_bytes: u64,
    pub rows: u64,
}

impl Piece {
    pub fn of(bytes: &[u8], rows: u64) -> Self {
        Self { hash: xxh3_128(bytes), size_bytes: bytes.len() as u64, rows }
    }

    pub fn path(self) -> String {
        format!("{PIECES_FOLDER}/{:032x}.gz", self.hash)
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn to_value(self) -> Value {
        json!({"path": self.path(), "bytes": self.size_bytes, "rows": self.rows})
    }

    pub fn from_value(value: &Value) -> Result<Self, Fault> {
        let path = value["path"].as_str().unwrap_or_default();
        let name = path.strip_prefix(PIECES_FOLDER).and_then(|rest| rest.strip_prefix('/'));
        let Some(hash) = name.and_then(hash_from_file_name) else {
            let path = excerpt(path, 80);
            return Err(Fault::Broken(format!("it names {path:?}, which is not a piece inside its own folder")));
        };
        let count = |key: &str| match value[key].as_f64() {
            Some(count) if count >= 0.0 && count.fract() == 0.0 => Ok(count as u64),
            _ => Err(Fault::Broken(format!("it gives no {key} for {path:?}"))),
        };
        let piece = Self { hash, size_bytes: count("bytes")?, rows: count("rows")? };
        match piece.size_bytes {
            size if size > MAX_UNPACKED_BYTES => Err(Limit::UnpackedSize.into()),
            size if size > MAX_PIECE_BYTES => Err(Limit::RecordSize.into()),
            _ => Ok(piece),
        }
    }
}

/// The hash that a piece's file name holds.
pub fn hash_from_file_name(file_name: &str) -> Option<u128> {
    let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    let digits = file_name.strip_suffix(".gz")?;
    if digits.len() != 32 || !digits.bytes().all(is_digit) {
        return None;
    }
    u128::from_str_radix(digits, 16).ok()
}

/// The pieces of one run, or of one baseline.
pub struct Contents {
    pub about: Piece,
    pub rollouts: Vec<Piece>,
    pub prompts: Vec<Piece>,
    pub scalars: Vec<Piece>,
    pub logs: Vec<Piece>,
    pub baselines: Vec<Contents>,
}

impl Contents {
    #[cfg(not(target_arch = "wasm32"))]
    pub fn to_value(&self) -> Value {
        let list = |pieces: &[Piece]| Value::from_iter(pieces.iter().map(|piece| piece.to_value()));
        json!({
            "about": self.about.to_value(),
            "rollouts": list(&self.rollouts),
            "prompts": list(&self.prompts),
            "scalars": list(&self.scalars),
            "logs": list(&self.logs),
            "baselines": Value::from_iter(self.baselines.iter().map(Self::to_value)),
        })
    }

    fn from_value(value: &Value, is_baseline: bool) -> Result<Self, Fault> {
        let list = |key: &str| json::list(&value[key]).iter().map(Piece::from_value).collect::<Result<_, _>>();
        // A baseline has no baselines of its own.
        let baselines = if is_baseline { &[] } else { json::list(&value["baselines"]) };
        Ok(Self {
            about: Piece::from_value(&value["about"])?,
            rollouts: list("rollouts")?,
            prompts: list("prompts")?,
            scalars: list("scalars")?,
            logs: list("logs")?,
            baselines: baselines.iter().map(|baseline| Self::from_value(baseline, true)).collect::<Result<_, _>>()?,
        })
    }

    /// About how much memory it needs, beside its rollouts and baselines.
    fn held_bytes(&self) -> u64 {
        let of_table = |pieces: &[Piece], min_row_bytes: u64| {
            saturating_sum(pieces.iter().map(|piece| piece.size_bytes.max(piece.rows.saturating_mul(min_row_bytes))))
        };
        saturating_sum([
            self.about.size_bytes,
            of_table(&self.prompts, 128),
            of_table(&self.logs, 128),
            of_table(&self.scalars, 16),
        ])
    }

    /// The size of what opening it reads, baselines included.
    pub fn size_bytes(&self) -> u64 {
        let tables = [&self.rollouts, &self.prompts, &self.scalars, &self.logs].into_iter().flatten();
        let own: u64 = tables.chain([&self.about]).map(|piece| piece.size_bytes).sum();
        own + self.baselines.iter().map(Self::size_bytes).sum::<u64>()
    }
}

pub fn is_manifest(document: &Value) -> bool {
    document["format"] == FORMAT
}

pub fn check_version(document: &Value, newest: u32) -> Result<(), Fault> {
    match json::field(document, "version") {
        None => Err(Fault::Broken("it has no format version".into())),
        Some(version) if json::number_in(version).is_some_and(|version| version <= newest.into()) => Ok(()),
        Some(version) => Err(Fault::TooNew { found: excerpt(&json::to_text(version), 20), newest }),
    }
}

pub fn read(manifest: &Value) -> Result<Vec<Contents>, Fault> {
    check_version(manifest, VERSION)?;
    let runs = json::list(&manifest["runs"]).iter().map(|run| Contents::from_value(run, false));
    let runs: Vec<Contents> = runs.collect::<Result<_, _>>()?;
    if runs.is_empty() {
        return Err(Fault::Broken("it is a pack that lists no runs".into()));
    }
    check_limits(&runs)?;
    Ok(runs)
}

fn check_limits(runs: &[Contents]) -> Result<(), Limit> {
    let with_baselines: Vec<&Contents> = runs.iter().flat_map(|run| run.baselines.iter().chain([run])).collect();
    if with_baselines.len() > MAX_RUNS_IN_FILE {
        return Err(Limit::Runs);
    }
    let rollouts = saturating_sum(with_baselines.iter().flat_map(|run| &run.rollouts).map(|piece| piece.rows));
    if rollouts > MAX_ROLLOUTS as u64 {
        return Err(Limit::Rollouts);
    }
    if runs.iter().map(Contents::size_bytes).sum::<u64>() > MAX_UNPACKED_BYTES {
        return Err(Limit::UnpackedSize);
    }
    if saturating_sum(with_baselines.iter().map(|run| run.held_bytes())) > MAX_HELD_BYTES as u64 {
        return Err(Limit::Memory);
    }
    Ok(())
}

/// A manifest may claim any number of rows.
fn saturating_sum(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(0, u64::saturating_add)
}
