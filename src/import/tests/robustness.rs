//! Any chunking gives the same run, and no damage gives a panic.

use std::rc::Rc;

use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::base::limits::Limit;
use crate::import::{self, Body, Input, Options};
use crate::store::memory::MemoryHost;
use crate::testing::{gzip, inputs, seeded};

/// Opens the files as streams in reverse order, and takes a snapshot whenever one is offered.
fn streamed(files: &Files, chunk_bytes: usize) -> Result<(Vec<Imported>, Store), OpenError> {
    let files: Vec<_> = files.iter().rev().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).collect();
    let stream = |input: Input| match input.body {
        Body::Stored(source) => {
            Input { body: Body::Stream { chunks: source.read(0..source.size_bytes()), size_bytes: None }, ..input }
        }
        Body::Stream { .. } => input,
    };
    let (inputs, store) =
        (inputs(&files, chunk_bytes).into_iter().map(stream).collect(), Store::new(Rc::new(MemoryHost)));
    let runs = pollster::block_on(import::open(
        inputs,
        &Options::default(),
        &store,
        &import::pack::Pieces::without_fetching(),
        &mut |_, snapshot| assert!(snapshot().iter().all(|run| !run.name().is_empty())),
    ))?
    .into_runs()?;
    Ok((runs, store))
}

fn damaging_byte() -> impl Strategy<Value = u8> {
    prop_oneof![any::<u8>(), prop::sample::select(b"\"{}[],0-\n".to_vec())]
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn any_chunking_gives_the_same_runs(small in 1..9_usize, large in 100..900_usize) {
        for files in all_fixtures() {
            let whole = outcome(open(&files, usize::MAX));
            prop_assert_eq!(&outcome(open(&files, small)), &whole);
            prop_assert_eq!(&outcome(streamed(&files, large)), &whole);
        }
    }

    /// The fixtures fit into the bytes that are gathered to tell the format. These go on well past them.
    #[test]
    fn long_files_are_framed_alike_wherever_they_are_cut(chunk_bytes in 1..200_usize) {
        let padding = "é😀 ".repeat(40);
        let rows = |row: &dyn Fn(u32) -> String| (0..400).map(row).collect::<String>();
        let csv = format!("step,prompt,score\r\n{}", rows(&|step| format!("{step}, \"{padding}\"\"\r\n\",0.5\r\n")));
        let indented = rows(&|step| format!("{{\n\"step\": {step}, \"question\": \"{padding}\", \"score\": 0.5\n}}\n"));
        let utf16: Vec<u8> = format!("\u{feff}{csv}").encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [gzip(&utf16), csv.into_bytes(), indented.into_bytes()] {
            let files = vec![("long".into(), bytes)];
            prop_assert_eq!(runs(&files)[0].rollouts.len(), 400);
            prop_assert_eq!(outcome(open(&files, chunk_bytes)), outcome(open(&files, usize::MAX)));
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn damaged_files_give_runs_whose_text_can_be_read_or_else_a_refusal(
        file in any::<Index>(),
        changes in prop::collection::vec((any::<Index>(), damaging_byte()), 0..4),
        cut in prop::option::weighted(0.3, any::<Index>()),
    ) {
        for mut files in all_fixtures() {
            let (_, bytes) = file.get_mut(&mut files);
            for (at, byte) in &changes {
                *at.get_mut(bytes) = *byte;
            }
            bytes.truncate(cut.map_or(usize::MAX, |at| at.index(bytes.len())));
            match outcome(open(&files, 4096)) {
                Ok(runs) => prop_assert!(!runs.is_empty()),
                Err(error) => prop_assert!(files.iter().any(|(path, _)| error.file.starts_with(path)), "{error}"),
            }
        }
    }
}

#[test]
fn a_cut_gzip_file_keeps_its_start_and_says_so() {
    let rows: String = (0..2000).map(|step| format!("{{\"step\":{step},\"prompt\":\"a\",\"reward\":1}}\n")).collect();
    let packed = gzip(rows.as_bytes());
    let run = &runs(&vec![("run.gz".into(), packed[..packed.len() / 2].to_vec())])[0];
    assert!((500..1500).contains(&run.rollouts.len()));
    assert!(run.notices.listed.iter().any(|notice| notice.message.contains("gzip data is cut off")));
}

#[test]
fn endless_packing_is_refused_by_its_limit() {
    let nested = (0..6).fold(b"{}".to_vec(), |bytes, _| gzip(&bytes));
    assert_eq!(fault(&vec![("deep".into(), nested)]), Fault::Limit(Limit::ContainerDepth));
    // A zstd frame of blocks that each repeat one space 128 Ki times: 25 GB from under a megabyte.
    let mut endless = vec![0x28, 0xb5, 0x2f, 0xfd, 0, 0x38];
    endless.extend([2, 0, 0x10, b' '].repeat(200_000));
    assert_eq!(fault(&vec![("spaces".into(), endless)]), Fault::Limit(Limit::RecordSize));
}

#[test]
fn a_zip_that_lies_about_a_size_is_not_believed() {
    let with_size = |size: u64| {
        let mut files = fixture("zip-of-two-runs");
        let bytes = &mut files[0].1;
        let name = b"lr-high/rollouts/1.jsonl";
        let at = memchr::memmem::rfind(bytes, name).unwrap() + name.len() + 4;
        bytes[at..at + 8].copy_from_slice(&size.to_le_bytes());
        files
    };
    assert_eq!(fault(&with_size(1 << 40)), Fault::Limit(Limit::UnpackedSize));
    let files = open(&with_size(5), 4096).unwrap().0.into_iter().flat_map(|run| run.provenance.files);
    assert!(files.filter(|file| file.format.is_none()).any(|file| file.outcome.contains("damaged")));
}

#[test]
fn a_skipped_row_leaves_no_component_behind() {
    let rows = r#"{"step": 1, "prompt": "a", "components": {"kept": 1}}
        {"prompt": "a", "components": {"lost": 1}}
        {"step": 2, "prompt": "a", "components": {"late": 0.5}}"#;
    let run = &runs(&texts(&[("run.jsonl", rows)]))[0];
    let kind = crate::run::ValueKind::Component;
    assert_eq!(run.values.names(kind).map(|(_, name)| name).collect::<Vec<_>>(), ["kept", "late"]);
    assert_eq!(run.values.named(&run.rollouts[1], kind).collect::<Vec<_>>(), [("late", 0.5)]);
}

#[test]
fn a_grid_may_have_an_empty_column_as_a_spacer() {
    let run = &runs(&texts(&[("grid.csv", "Question,,5,10\nFirst,,0.5,0.8\nSecond,,1,1\n")]))[0];
    let cells: Vec<_> = run.rollouts.iter().map(|rollout| (rollout.step, rollout.reward.unwrap())).collect();
    assert_eq!(cells, [(5, 0.5), (10, 0.8), (5, 1.0), (10, 1.0)]);
}
