//! A zip archive, read as the folder it holds, or as one log when it has a trainer's archive format.

use std::rc::Rc;

use super::zip::{self, Entry};
use super::zip_batch::InOrder;
use super::{Reading, streams};
use crate::base::limits::{Limit, MAX_RECORD_BYTES, MAX_UNPACKED_BYTES};
use crate::import::content::Content;
use crate::import::error::Reject;
use crate::import::open_file::OpenFile;
use crate::import::trainers::TRAINERS;
use crate::import::{Fault, OpenError, paths};
use crate::store::Source;

impl Reading<'_, '_> {
    pub(super) async fn read_archive(&mut self, path: &str, source: Rc<dyn Source>, depth: usize) -> Result<(), Fault> {
        let mut entries = zip::entries(&*source).await?;
        let names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
        if names.contains(&"[Content_Types].xml") || names.contains(&"content.xml") {
            return Err(Fault::Unusable("it is a spreadsheet or an office document. Save the sheet as CSV".into()));
        }
        if names.iter().any(|name| paths::file_name(name) == "data.pkl") {
            return Err(Fault::Unrelated(paths::WEIGHTS));
        }
        for &trainer in TRAINERS {
            if let Some(format) = &trainer.archive
                && let Some(positions) = (format.select_entries)(&names)
            {
                let selected: Vec<Entry> = positions.into_iter().map(|position| entries[position].clone()).collect();
                let content = Content::of_entries(path, trainer, format.name, (format.reader)());
                return self.read_as_one_log(content, &*source, &selected).await;
            }
        }

        entries.retain(|entry| self.is_worth_reading(&format!("{path}/{}", entry.name)));
        check_unpacked_size(&entries)?;
        if entries.is_empty() {
            return Err(Fault::Empty);
        }
        let mut in_order = InOrder::new(&*source, &entries);
        for (position, entry) in entries.iter().enumerate() {
            self.store.host.take_turns().await;
            let file = format!("{path}/{}", entry.name);
            match in_order.open(position, &self.status).await {
                Ok(chunks) => self.read_file(&file, chunks, None, depth + 1).await.map_err(|error| error.fault)?,
                Err(fault) => self.refuse(OpenError { file, fault }),
            }
        }
        Ok(())
    }

    async fn read_as_one_log(&mut self, content: Content, source: &dyn Source, entries: &[Entry]) -> Result<(), Fault> {
        check_unpacked_size(entries)?;
        self.import.current.open_file = Some(OpenFile::new(content));
        let mut in_order = InOrder::new(source, entries);
        for (position, entry) in entries.iter().enumerate() {
            self.store.host.take_turns().await;
            let bytes = self.whole_entry(&mut in_order, position).await.map_err(|fault| match fault {
                Fault::Broken(cause) => Reject::Record(cause),
                fault => Reject::File(fault),
            });
            self.feed(|file, context| file.push_entry(&entry.name, bytes, context))?;
        }
        self.close_file(None)
    }

    async fn whole_entry(&self, entries: &mut InOrder<'_>, position: usize) -> Result<Vec<u8>, Fault> {
        let mut chunks = entries.open(position, &self.status).await?;
        let bytes = streams::collect(&mut *chunks, MAX_RECORD_BYTES).await?.ok_or(Limit::RecordSize)?;
        match self.take_damage()? {
            Some(cause) => Err(Fault::Broken(cause)),
            None => Ok(bytes),
        }
    }
}

fn check_unpacked_size(entries: &[Entry]) -> Result<(), Limit> {
    let size_bytes = entries.iter().map(|entry| entry.size_bytes).fold(0, u64::saturating_add);
    if size_bytes > MAX_UNPACKED_BYTES { Err(Limit::UnpackedSize) } else { Ok(()) }
}
