//! Whether the data that the volume holds under a Database's name is that Database's.

use crate::record::{Record, Stage};

/// What a Database says of its data. It is kept by the API server, so it is still there when the volume is not.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub uid: String,
    pub has_run: bool,
    /// Absent until it has run, and in a status from an operator that gave none.
    pub data_id: Option<String>,
    pub restores: bool,
}

#[derive(Clone, Copy)]
pub enum Found<'a> {
    Nothing,
    /// Data folders, but no record of what they are.
    Unrecorded,
    Recorded(&'a Record),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Create,
    Use,
    Refuse(Mismatch),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mismatch {
    Missing,
    OtherData,
    Unrecorded,
    /// A new Database adopts the data that was kept under its name, but not if it asks for a backup's data.
    WouldHide,
}

pub fn judge(claim: &Claim, found: Found<'_>) -> Verdict {
    let record = match found {
        Found::Nothing if claim.has_run => return Verdict::Refuse(Mismatch::Missing),
        Found::Nothing => return Verdict::Create,
        Found::Unrecorded => return Verdict::Refuse(Mismatch::Unrecorded),
        Found::Recorded(record) => record,
    };
    match &claim.data_id {
        _ if record.stage == Stage::Creating && claim.has_run => Verdict::Refuse(Mismatch::Missing),
        Some(id) if *id != record.tag => Verdict::Refuse(Mismatch::OtherData),
        None if claim.restores && claim.uid != record.owner && record.stage != Stage::Creating => {
            Verdict::Refuse(Mismatch::WouldHide)
        }
        Some(_) | None => Verdict::Use,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tests::Case;

    #[test]
    fn only_a_database_that_never_ran_is_created() {
        let ran = Claim { has_run: true, ..Claim::default() };
        assert_eq!(judge(&Claim::default(), Found::Nothing), Verdict::Create);
        assert_eq!(judge(&ran, Found::Nothing), Verdict::Refuse(Mismatch::Missing));
        assert_eq!(judge(&Claim::default(), Found::Unrecorded), Verdict::Refuse(Mismatch::Unrecorded));
        let empty = Record { stage: Stage::Creating, ..Case::healthy(1).record };
        assert_eq!(judge(&ran, Found::Recorded(&empty)), Verdict::Refuse(Mismatch::Missing));
    }

    #[test]
    fn kept_data_is_adopted_unless_the_database_has_or_wants_other_data() {
        let record = Record { tag: "kept".to_owned(), owner: "earlier".to_owned(), ..Case::healthy(1).record };
        let judge = |data_id: Option<&str>, restores| {
            let claim =
                Claim { has_run: data_id.is_some(), data_id: data_id.map(Into::into), restores, uid: "new".into() };
            judge(&claim, Found::Recorded(&record))
        };
        assert_eq!([judge(None, false), judge(Some("kept"), true)], [Verdict::Use; 2]);
        assert_eq!(judge(None, true), Verdict::Refuse(Mismatch::WouldHide));
        assert_eq!(judge(Some("other"), false), Verdict::Refuse(Mismatch::OtherData));
    }
}
