//! What is said under the verdict, in the order in which it matters.

use crate::report::breakdown::StoryView;
use crate::report::findings::FindingView;
use crate::report::notes::NoteView;
use crate::report::{Summary, Tone};

#[derive(Debug, Clone, PartialEq)]
pub enum Remark {
    /// Findings with one cause, and the sentence that tells them in order.
    Story(String, Vec<FindingView>),
    Finding(FindingView),
    Note(NoteView),
}

impl Remark {
    /// The gravest first. Of equals, a story leads a finding, and that a note.
    pub fn all(summary: &Summary) -> Vec<Self> {
        let story = |story: &StoryView| {
            Self::Story(story.sentence.clone(), summary.findings_in(story).into_iter().cloned().collect())
        };
        let findings = summary.lone_findings().cloned().map(Self::Finding);
        let notes = summary.notes.iter().cloned().map(Self::Note);
        let mut remarks: Vec<Self> = summary.stories.iter().map(story).chain(findings).chain(notes).collect();
        remarks.sort_by_key(|remark| match remark.tone() {
            Tone::Bad => 0,
            Tone::Warning => 1,
            Tone::Good | Tone::Neutral | Tone::Info => 2,
        });
        remarks
    }

    /// The one that matters most. A note that warns of nothing is never that.
    pub fn main(summary: &Summary) -> Option<Self> {
        let warns = |remark: &Self| matches!(remark.tone(), Tone::Bad | Tone::Warning);
        Self::all(summary).into_iter().find(|remark| warns(remark) || !matches!(remark, Self::Note(_)))
    }

    pub fn tone(&self) -> Tone {
        match self {
            Self::Story(_, signs) if signs.iter().any(|sign| sign.tone == Tone::Bad) => Tone::Bad,
            Self::Story(..) => Tone::Warning,
            Self::Finding(finding) => finding.tone,
            Self::Note(note) => note.tone,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analysis;
    use crate::analysis::findings::Kind;
    use crate::report;
    use crate::testing::open_files;

    #[test]
    fn the_gravest_finding_matters_most_and_a_mere_note_never_does() {
        let bytes = include_bytes!("../../../examples/runs/four-questions/run.json");
        let run = open_files(&[("run.json", bytes)], 4096).unwrap().0.remove(0);
        let mut summary = report::summary(&run, &Analysis::of(&run));
        let plateau = summary.finding(Kind::Plateau).unwrap().clone();
        let grave = FindingView { kind: Kind::Overfitting, tone: Tone::Bad, ..plateau.clone() };
        summary.notes = vec![NoteView { title: "Aside".into(), tone: Tone::Info, text: String::new(), offer: None }];
        summary.findings = vec![plateau, grave.clone()];
        assert_eq!(Remark::main(&summary), Some(Remark::Finding(grave)));
        summary.findings.clear();
        assert_eq!((Remark::main(&summary), Remark::all(&summary).len()), (None, 1));
    }
}
