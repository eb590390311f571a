use std::fs;

use crdplane_object::manifests::{self, Chunks};
use crdplane_object::value;

const CLEAN: &str = "kind: A\nnote: |\n  é😀\n---\nkind: B\n";

#[test]
fn files_as_people_save_them_read_as_the_clean_file() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(bytes).collect();
    let texts = [
        CLEAN.to_owned(),
        format!("\u{FEFF}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        format!("--- # first\n# comment\n{CLEAN}...\n---\n\n---\nnull\n---"),
        "kind: A\n# caf\u{E9}\rnote: \"é😀\\n\"\n---\n{kind: B}".to_owned(),
        "{\"kind\": \"A\",\n\t\"note\": \"é😀\\n\"\n}\n{\"kind\": \"B\"}".to_owned(),
        r#"{"kind": "A", "note": "é\ud83d\ude00\n"} {"kind": "B"}"#.to_owned(),
        "kind: List\nitems:\n- {<<: {kind: A}, note: \"é😀\\n\"}\n- {kind: List, items: [{kind: B}]}\n- {kind: List}"
            .to_owned(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        let expected = vec![value!({"kind": "A", "note": "é😀\n"}), value!({"kind": "B"})];
        assert_eq!(manifests::parse(&bytes), Ok(expected), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_broken_document_names_its_line_and_hides_no_other() {
    let text =
        b"a: 1\n---\nb: 1\nc: d: e\n---\n{\"f\": 1,\n\"g\" \"h\"}\n---\ni: \xE9t\n---\n  j: 1\nk: 2\n---\nl: 1\n";
    let lines: Vec<_> =
        Chunks::new(&text[..]).map(|chunk| chunk.unwrap().documents().err().map(|it| it.line)).collect();
    assert_eq!(lines, [None, Some(4), Some(7), Some(9), Some(12), None]);
}

#[test]
fn a_duplicate_key_belongs_to_its_item() {
    let json = "{\"kind\": \"List\", \"items\": [\n{\"a\": 1},\n{\"a\": 1, \"a\": 2}]}";
    for text in [json, "kind: List\nitems:\n- {a: 1}\n- {a: 1, a: 2}"] {
        let chunk = Chunks::new(text.as_bytes()).next().unwrap().unwrap();
        let documents = chunk.documents().unwrap();
        assert_eq!((documents[0].duplicates.len(), documents[1].duplicates.len()), (0, 1));
        assert_eq!(chunk.position(documents[1].duplicates[0].span.start), (text.lines().count(), 10));
    }
}

#[test]
fn a_folder_gives_its_manifests_in_order() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("b.yml", "# comment\napiVersion: v1\nkind: B"),
        ("a/c.json", r#"{"apiVersion": "v1", "kind": "CList", "items": [{}]}"#),
        ("a/Chart.yaml", "apiVersion: v2\nname: chart"),
        ("kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization"),
        (".git/d.yaml", "["),
        ("notes.txt", "["),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    std::os::unix::fs::symlink(folder.path(), folder.path().join("a/loop")).unwrap();
    let loaded = manifests::load(&[folder.path()]).unwrap();
    assert_eq!(loaded.iter().map(|it| (it.value.kind(), it.line)).collect::<Vec<_>>(), [("C", 1), ("B", 2)]);
    let missing = manifests::load(&[folder.path().join("missing.yaml")]).unwrap_err();
    assert!(missing.to_string().contains("missing.yaml"), "{missing}");
}

#[test]
fn what_kubectl_reads_in_its_own_way_is_read_so() {
    for (text, expected) in [
        (&b"a:\n|\n  one\n"[..], "one\n"),
        (b"a: |\n  one", "one\n"),
        (br#"a: "it\'s""#, "it's"),
        (b"# note\ra: b\r", "b"),
        (b"# caf\xE9\na: b", "b"),
    ] {
        assert_eq!(manifests::parse(text), Ok(vec![value!({"a": expected})]), "{}", text.escape_ascii());
    }
}

#[test]
fn what_kubectl_refuses_or_drops_is_refused() {
    for text in [
        "a: {listen: :8080}",
        "a: &app.name x",
        r#"a: "x\/y""#,
        "a: {url: http://example.com/?q=1}",
        r#"a: "\ud83d\ude00""#,
        "a:\n-\tb",
        "a:\n\t# note\n  b: c",
        "a: |\n  \tb",
        "--- {a: b}",
        "a: !has(self.a) && self.b",
        "%YAML 1.1\n---\na: b",
        "a: b\n...\nc: d",
        "a: b\r---\rc: d",
    ] {
        assert!(manifests::parse(text.as_bytes()).is_err(), "{text}");
    }
}
