//! The standard split of the full-text documents (Das et al., 2014; Swayamdipta et al., 2017).

const TEST: [&str; 23] = [
    "ANC__110CYL067",
    "ANC__110CYL069",
    "ANC__112C-L013",
    "ANC__IntroHongKong",
    "ANC__StephanopoulosCrimes",
    "ANC__WhereToHongKong",
    "KBEval__atm",
    "KBEval__Brandeis",
    "KBEval__cycorp",
    "KBEval__parc",
    "KBEval__Stanford",
    "KBEval__utd-icsi",
    "LUCorpus-v0.3__20000410_nyt-NEW",
    "LUCorpus-v0.3__AFGP-2002-602187-Trans",
    "LUCorpus-v0.3__enron-thread-159550",
    "LUCorpus-v0.3__IZ-060316-01-Trans-1",
    "LUCorpus-v0.3__SNO-525",
    "LUCorpus-v0.3__sw2025-ms98-a-trans.ascii-1-NEW",
    "Miscellaneous__Hound-Ch14",
    "Miscellaneous__SadatAssassination",
    "NTI__NorthKorea_Introduction",
    "NTI__Syria_NuclearOverview",
    "PropBank__AetnaLifeAndCasualty",
];

const DEV: [&str; 8] = [
    "ANC__110CYL072",
    "KBEval__MIT",
    "LUCorpus-v0.3__20000415_apw_eng-NEW",
    "LUCorpus-v0.3__ENRON-pearson-email-25jul02",
    "Miscellaneous__Hijack",
    "NTI__NorthKorea_NuclearOverview",
    "NTI__WMDNews_062606",
    "PropBank__TicketSplitting",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Split {
    Train,
    Dev,
    Test,
}

impl Split {
    pub(super) fn of(document: &str) -> Self {
        if TEST.contains(&document) {
            Self::Test
        } else if DEV.contains(&document) {
            Self::Dev
        } else {
            Self::Train
        }
    }
}
