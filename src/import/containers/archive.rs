//! A zip archive, read as the folder it holds, or as one log when Inspect wrote it.

use std::rc::Rc;

use super::zip::{self, Entry};
use super::{Reading, streams};
use crate::base::limits::{Limit, MAX_RECORD_BYTES, MAX_UNPACKED_BYTES};
use crate::import::error::Reject;
use crate::import::formats::inspect;
use crate::import::framing::{Place, Record};
use crate::import::part::Part;
use crate::import::sink::Sink;
use crate::import::{Fault, OpenError, paths};
use crate::store::Source;

impl Reading<'_, '_> {
    pub(super) async fn read_archive(&mut self, path: &str, source: Rc<dyn Source>, depth: usize) -> Result<(), Fault> {
        let mut entries = zip::entries(&*source).await?;
        let find = |name: &str| entries.iter().find(|entry| entry.name == name).cloned();
        if find("[Content_Types].xml").or_else(|| find("content.xml")).is_some() {
            return Err(Fault::Broken("it is a spreadsheet or an office document. Save the sheet as CSV".into()));
        }
        if entries.iter().any(|entry| paths::file_name(&entry.name) == "data.pkl") {
            return Err(Fault::Unrelated("model weights or trainer state"));
        }
        let is_sample = |entry: &Entry| entry.name.starts_with("samples/") && entry.name.ends_with(".json");
        // A log that was never finished has only the header that it began with.
        let start = find("_journal/start.json");
        let header = find("header.json").filter(|_| start.is_some() || entries.iter().any(is_sample)).or(start);
        match header {
            Some(_) => entries.retain(is_sample),
            None => entries.retain(|entry| self.is_worth_reading(&format!("{path}/{}", entry.name))),
        }
        if entries.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.size_bytes)) > MAX_UNPACKED_BYTES {
            return Err(Limit::UnpackedSize.into());
        }
        if let Some(header) = header {
            entries.insert(0, header);
            return self.read_inspect_log(path, &*source, &entries).await;
        }
        if entries.is_empty() {
            return Err(Fault::Empty);
        }
        for entry in entries {
            let file = format!("{path}/{}", entry.name);
            match entry.open(&*source, &self.tally).await {
                Ok(chunks) => self.read_file(&file, chunks, None, depth + 1).await.map_err(|error| error.fault)?,
                Err(fault) => self.refusals.push(OpenError { file, fault }),
            }
        }
        Ok(())
    }

    async fn read_inspect_log(&mut self, path: &str, source: &dyn Source, entries: &[Entry]) -> Result<(), Fault> {
        let mut sink = Sink::new(Part::new(path), self.store, self.options, None);
        let mut reader = inspect::archive_reader(&mut sink);
        for (entry, line) in entries.iter().zip(1..) {
            let outcome = match self.whole_entry(source, entry).await {
                Ok(bytes) => {
                    let place = Place { offset_bytes: 0, line };
                    reader.record(&Record { bytes: &bytes, place, key: "", is_item: true }, &mut sink)
                }
                Err(Fault::Broken(cause)) => Err(Reject::Record(cause)),
                Err(fault) => Err(Reject::File(fault)),
            };
            match outcome {
                Ok(()) => self.report(&sink)?,
                Err(Reject::Record(cause)) => sink.part.skip(line, &format!("in {}, {cause}", entry.name)),
                Err(Reject::File(fault)) => return Err(fault),
            }
        }
        reader.finish(&mut sink)?;
        self.keep(sink.into_parts()?)
    }

    async fn whole_entry(&self, source: &dyn Source, entry: &Entry) -> Result<Vec<u8>, Fault> {
        let mut chunks = entry.open(source, &self.tally).await?;
        let bytes = streams::collect(&mut *chunks, MAX_RECORD_BYTES).await?.ok_or(Limit::RecordSize)?;
        self.damage()?.map_or(Ok(bytes), |cause| Err(Fault::Broken(cause)))
    }
}
