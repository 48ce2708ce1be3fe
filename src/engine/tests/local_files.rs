//! Following the user's own files, which the page hands over again when they have changed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use futures::future::{LocalBoxFuture, ready};
use serde_json::json;

use super::page::{Files, Metered, Page, opening, reply_of, rows};
use crate::engine::queries::open::{Location, Open, Purpose};
use crate::engine::queries::refresh::RefreshFiles;
use crate::engine::{Failure, Remedy};
use crate::import::pack::tests::packed;
use crate::run::Split;
use crate::store::memory::MemoryHost;
use crate::store::{Chunks, Host, ReadError, Source, Unreadable};
use crate::testing::{files_in, lines};

/// As a browser gives one: it cannot be read once it has been written to.
#[derive(Clone)]
struct File {
    bytes: Vec<u8>,
    modified_ms: f64,
    is_outdated: Rc<Cell<bool>>,
}

impl Source for File {
    fn size_bytes(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        if self.is_outdated.get() {
            return Box::new(Unreadable(ReadError::ChangedOnDisk { file: "a file".into() }));
        }
        MemoryHost.keep(self.bytes[range.start as usize..range.end as usize].into()).unwrap().read(0..u64::MAX)
    }
}

struct Folder {
    page: Page,
    files: RefCell<BTreeMap<String, File>>,
    writes: Cell<u32>,
}

impl Folder {
    fn of(files: Files) -> Self {
        let folder = Self { page: Page::new(), files: RefCell::default(), writes: Cell::new(0) };
        for (path, bytes) in files {
            folder.write(&path, bytes);
        }
        let (paths, modified_ms, sources) = folder.listing();
        let open = Open { location: Location::Files(paths), modified_ms, ..opening("", Purpose::Show) };
        folder.page.set_shown(pollster::block_on(folder.page.begin(open, sources)).unwrap().run);
        folder
    }

    fn write(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.remove(path);
        self.writes.update(|writes| writes + 1);
        let file = File { bytes: bytes.into(), modified_ms: self.writes.get().into(), is_outdated: Rc::default() };
        self.files.borrow_mut().insert(path.into(), file);
    }

    fn remove(&self, path: &str) {
        if let Some(old) = self.files.borrow_mut().remove(path) {
            old.is_outdated.set(true);
        }
    }

    fn listing(&self) -> (Vec<String>, Vec<f64>, Vec<Rc<dyn Source>>) {
        let files = self.files.borrow();
        let metered = |file: &File| Metered::over(Rc::new(file.clone()), &self.page.read_bytes);
        (
            files.keys().cloned().collect(),
            files.values().map(|file| file.modified_ms).collect(),
            files.values().map(metered).collect(),
        )
    }

    /// Returns how many bytes were read. `meanwhile` happens after the folder is listed.
    fn refresh_after(&self, meanwhile: impl FnOnce()) -> Result<u64, Failure> {
        let (paths, modified_ms, sources) = self.listing();
        meanwhile();
        self.page.read_bytes.set(0);
        let refresh = RefreshFiles { run: self.page.shown(), paths, modified_ms };
        self.page.set_shown(pollster::block_on(self.page.begin(refresh, sources))?.unwrap());
        Ok(self.page.read_bytes.get())
    }

    fn refresh(&self) -> u64 {
        self.refresh_after(|| ()).unwrap()
    }

    #[track_caller]
    fn assert_is_as_if_just_opened(&self) {
        let fresh = Page::new();
        let files = self.files.borrow().iter().map(|(path, file)| (path.clone(), file.bytes.clone())).collect();
        fresh.open_files(&files).unwrap();
        self.page.show(&fresh.summary().line.name).unwrap();
        assert_eq!(self.page.report(), fresh.report());
        assert_eq!(self.page.summary().files, fresh.summary().files);
        assert_eq!(self.page.count("e"), fresh.count("e"));
    }
}

fn dump(step: u32) -> (String, Vec<u8>) {
    let row =
        |at| json!({"input": format!("Why {at}?"), "output": "Because. ".repeat(100), "score": at % 2, "step": step});
    (format!("run/rollouts/{step}.jsonl"), lines((0..80).map(row)).into())
}

#[test]
fn a_file_that_grows_costs_its_new_bytes_and_a_sample() {
    let folder = Folder::of(vec![("run.jsonl".into(), rows("a", 4000).into())]);
    for steps in [4010, 4020] {
        folder.write("run.jsonl", rows("a", steps));
        assert!(folder.refresh() < rows("a", steps).len() as u64 / 15);
    }
    folder.assert_is_as_if_just_opened();
    assert!(reply_of(&folder.page.transcript(Split::Train, "p", 3).unwrap()).starts_with("answer 3."));
}

#[test]
fn a_new_dump_costs_only_itself_and_so_does_one_that_is_deleted() {
    let folder = Folder::of((1..=30).map(dump).collect());
    folder.write("run/global_step_30/model.safetensors", vec![0; 5_000_000]);
    for step in 31..=33 {
        let (path, bytes) = dump(step);
        folder.write(&path, bytes.clone());
        assert_eq!(folder.refresh(), bytes.len() as u64);
    }
    folder.remove("run/global_step_30/model.safetensors");
    folder.remove(&dump(1).0);
    assert_eq!(folder.refresh(), 0);
    folder.assert_is_as_if_just_opened();
}

#[test]
fn a_file_that_is_rewritten_at_the_same_length_is_read_again_whether_or_not_it_also_grew() {
    for steps in [100, 110] {
        let folder = Folder::of(vec![("run.jsonl".into(), rows("a", 100).into())]);
        folder.write("run.jsonl", rows("a", steps).replacen("\"reward\":0.25", "\"reward\":0.75", 3));
        folder.refresh();
        folder.assert_is_as_if_just_opened();
    }
}

#[test]
fn a_file_that_is_written_to_while_it_is_read_leaves_the_last_good_run() {
    let folder = Folder::of((1..=3).map(dump).collect());
    let (path, bytes) = dump(3);
    folder.write(&path, bytes.repeat(2));
    let failure = folder.refresh_after(|| folder.write(&path, bytes.repeat(3))).unwrap_err();
    assert_eq!((failure.remedy, folder.page.summary().train.rollouts), (Remedy::Retry { after_seconds: None }, 240));
    folder.refresh();
    assert_eq!(folder.page.summary().train.rollouts, 400);
}

#[test]
fn a_folder_that_is_packed_again_is_followed() {
    let pack = |steps| packed(&[("run.jsonl".into(), rows("a", steps).into())]);
    let folder = Folder::of(pack(10));
    for (path, bytes) in pack(20) {
        folder.write(&path, bytes);
    }
    folder.refresh();
    assert_eq!((folder.page.summary().train.rollouts, folder.page.count("answer")), (20, 20));
}

#[test]
fn every_format_that_is_written_in_halves_ends_as_if_it_was_just_opened() {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats");
    for entry in formats.read_dir().unwrap() {
        let files = files_in(&entry.unwrap().path());
        if Page::new().open_files(&files).is_err() {
            continue;
        }
        let folder = Folder::of(files.clone());
        for (path, bytes) in &files {
            folder.write(path, &bytes[..bytes.len() / 2]);
            // Half a file may be no run at all.
            folder.refresh_after(|| ()).ok();
            folder.write(path, bytes.clone());
            folder.refresh();
        }
        folder.assert_is_as_if_just_opened();
    }
}
