//! A SQLite database, read as one log when it has a tracker's tables.

use serde_json::json;

use super::sqlite::{Database, Table};
use super::{Reading, streams};
use crate::base::limits::{Limit, MAX_DATABASE_BYTES};
use crate::import::content::Content;
use crate::import::open_file::OpenFile;
use crate::import::trainers::TRAINERS;
use crate::import::{Fault, paths};
use crate::run::excerpt;
use crate::store::Chunks;

/// A database's newest rows, kept until the database itself is read. [`paths::reading_order`] puts it first.
pub struct WriteAheadLog {
    path: String,
    bytes: Vec<u8>,
}

impl Reading<'_, '_> {
    pub(super) async fn keep_write_ahead_log(&mut self, path: &str, chunks: &mut dyn Chunks) -> Result<(), Fault> {
        let bytes = streams::collect(chunks, MAX_DATABASE_BYTES).await?.ok_or(Limit::DatabaseSize)?;
        self.write_ahead_log = Some(WriteAheadLog { path: path.into(), bytes });
        Err(Fault::Unrelated("a database's write-ahead log, which is read with the database"))
    }

    pub(super) async fn read_database(&mut self, path: &str, chunks: &mut dyn Chunks) -> Result<(), Fault> {
        let bytes = streams::collect(chunks, MAX_DATABASE_BYTES).await?.ok_or(Limit::DatabaseSize)?;
        let mut damage = self.take_damage()?;
        let log = self.write_ahead_log.take().filter(|log| paths::database_of_log(&log.path) == Some(path));
        let database = Database::open(&bytes, log.as_ref().map_or(&[], |log| &log.bytes)).map_err(Fault::Broken)?;
        let tables = database.tables().map_err(Fault::Broken)?;
        let find = |name: &str| tables.iter().find(|table| table.name == name);
        let formats = TRAINERS.iter().filter_map(|&trainer| Some((trainer, trainer.database.as_ref()?)));
        let Some((trainer, format)) =
            formats.into_iter().find(|(_, format)| format.required_tables.iter().all(|name| find(name).is_some()))
        else {
            return Err(why_unknown(&tables));
        };

        let content = Content::of_entries(path, trainer, format.name, (format.reader)());
        self.import.current.open_file = Some(OpenFile::new(content));
        for table in format.tables.iter().filter_map(|name| find(name)) {
            for page in database.leaves(table.root_page) {
                let rows = match page.and_then(|page| database.rows(&page, table)) {
                    Ok(rows) => rows,
                    Err(cause) => {
                        damage = Some(format!("in the table {:?}, {cause}", table.name));
                        break;
                    }
                };
                self.feed(|file, context| {
                    rows.into_iter().try_for_each(|row| {
                        let entry = json!({"table": table.name, "row": row}).to_string().into_bytes();
                        file.push_entry(&table.name, Ok(entry), context)
                    })
                })?;
            }
        }
        self.close_file(damage)
    }
}

fn why_unknown(tables: &[Table]) -> Fault {
    let names: Vec<&str> = tables.iter().map(|table| table.name.as_str()).collect();
    Fault::Broken(match names.as_slice() {
        [] => "it is a SQLite database with no tables. If there is a -wal file beside it, open both".into(),
        names => format!(
            "it is a SQLite database of neither MLflow nor Trackio, with the tables {}. Export one as CSV",
            excerpt(&names.join(", "), 300)
        ),
    })
}
