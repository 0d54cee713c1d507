//! Reads anyone's `evaluation.xml`. It takes what the Python evaluator takes, and refuses what that would
//! silently skip or cut short.

use std::{collections::HashMap, ops::Range, path::Path, sync::LazyLock};

use quick_xml::{Reader, escape::resolve_predefined_entity, events::Event};
use regex::Regex;

use super::{Pair, repeats::repeat_warnings};
use crate::{
    diagnostic::{Complaint, Diagnostics, SourceFile, listed, shortened},
    files::{FileError, decode, read_bytes},
};

const LARGEST_FILE_MIB: u64 = 64;
const DEEPEST: usize = 256;
/// What declared entities may add in all. One entity may not refer to another, so none can multiply.
const MOST_EXPANDED: usize = 16 << 20;

const ESCAPE_ANGLE: &str =
    "close the tag; if it is meant as text, write &lt; for < or wrap the text in <![CDATA[ … ]]>";

/// The pairs of a file, and warnings that do not stop a run.
#[derive(Debug)]
pub struct Evaluation {
    /// In the file's order.
    pub pairs: Vec<Pair>,
    /// Each names its file and line.
    pub warnings: Vec<String>,
}

/// Reads a file in the encoding that it declares.
pub fn read_file(path: &Path) -> Result<SourceFile, FileError> {
    let bytes = read_bytes(path, LARGEST_FILE_MIB)?;
    let declared = match Reader::from_reader(bytes.as_slice()).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoder(),
        _ => None,
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let text = decode(
        path,
        &bytes,
        declared.map_or(encoding_rs::UTF_8, encoding_rs::Encoding::output_encoding),
    )?;
    Ok(SourceFile {
        name: path.display().to_string(),
        text,
    })
}

pub(super) type Located = (Range<usize>, Complaint);

struct Element {
    name: String,
    span: Range<usize>,
    /// If it is a `qa_pair`, its position among them.
    pair: Option<usize>,
}

#[derive(Default)]
struct Found {
    span: Range<usize>,
    children: Vec<String>,
    /// The question and the answer, each with its place.
    parts: [Option<(Range<usize>, String)>; 2],
}

#[derive(Default)]
struct Parser {
    open: Vec<Element>,
    pairs: Vec<Found>,
    /// The pair and part whose text is being gathered, and the depth at which that ends.
    gathering: Option<(usize, usize, usize)>,
    /// The first `question` outside a pair, and the element that holds it.
    stray: Option<(Range<usize>, String)>,
    entities: HashMap<String, String>,
    expanded: usize,
    has_root: bool,
}

/// Every pair, or every reason why the file cannot be run.
pub fn parse(file: &SourceFile) -> Result<Evaluation, Diagnostics> {
    let parser =
        Parser::run(&file.text).map_err(|problem| Diagnostics(file.locate(vec![problem])))?;
    let (mut pairs, mut problems, mut doubts) = (Vec::new(), Vec::new(), Vec::new());
    let mut question_spans = Vec::new();
    if parser.pairs.is_empty() {
        let (span, holder) = parser
            .stray
            .map_or((0..1, String::new()), |(span, holder)| {
                (span, format!(": the questions sit in <{holder}> elements"))
            });
        problems.push((
            span,
            Complaint::new(
                format!("there are no <qa_pair> elements{holder}"),
                "put each <question> and its <answer> in a <qa_pair>",
            ),
        ));
    }
    for (
        index,
        Found {
            span,
            children,
            parts,
        },
    ) in parser.pairs.into_iter().enumerate()
    {
        let number = index + 1;
        let mut part = |name: &str, part: Option<(Range<usize>, String)>| {
            let (span, complaint) = match part {
                Some((span, text)) if !text.trim().is_empty() => {
                    return Some((span, text.trim().to_owned()));
                }
                Some((span, _)) => (
                    span,
                    Complaint::new(
                        format!("pair {number} has an empty <{name}>, so it can never score"),
                        "fill it in, or remove the pair",
                    ),
                ),
                None => (
                    span.clone(),
                    Complaint::new(
                        format!(
                            "pair {number} has no <{name}>; it holds: {}",
                            listed(&children, 8)
                        ),
                        format!(
                            "add or rename an element, so that <{name}> stands directly in the <qa_pair>"
                        ),
                    ),
                ),
            };
            problems.push((span, complaint));
            None
        };
        let [question, answer] = parts;
        if let (Some((question_span, question)), Some((span, answer))) =
            (part("question", question), part("answer", answer))
        {
            if is_placeholder(&answer) {
                doubts.push((
                    span,
                    Complaint::new(
                        format!(
                            "the answer {:?} looks like a placeholder",
                            shortened(&answer, 60)
                        ),
                        "",
                    ),
                ));
            }
            pairs.push(Pair { question, answer });
            question_spans.push(question_span);
        }
    }
    if !problems.is_empty() {
        return Err(Diagnostics(file.locate(problems)));
    }
    doubts.extend(repeat_warnings(&file.text, &pairs, &question_spans));
    Ok(Evaluation {
        pairs,
        warnings: file
            .locate(doubts)
            .into_iter()
            .map(|it| format!("{}:{}: {}", it.file, it.line, it.complaint.message))
            .collect(),
    })
}

fn is_placeholder(answer: &str) -> bool {
    let upper = answer.to_uppercase();
    let wrapped = [("__", "__"), ("{{", "}}"), ("${", "}")]
        .iter()
        .any(|(start, end)| answer.starts_with(start) && answer.ends_with(end));
    let is_word = |word: &&str| {
        upper
            .trim_start_matches(['<', '['])
            .strip_prefix(*word)
            .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    wrapped
        || upper.starts_with("REPLACE_")
        || ["...", "?", "???", "NOT_FOUND"].contains(&answer)
        || ["TODO", "TBD", "FIXME", "XXX", "PLACEHOLDER", "YOUR_ANSWER"]
            .iter()
            .any(is_word)
}

impl Parser {
    fn run(text: &str) -> Result<Self, Located> {
        let (mut reader, mut parser) = (Reader::from_str(text), Self::default());
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_end_names = false;
        let malformed = |span, cause: String, help: &str| {
            (
                span,
                Complaint::new(format!("not well-formed XML: {cause}"), help),
            )
        };
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event();
            let span = start..reader.buffer_position() as usize;
            let bare_ampersand =
                || malformed(start..start + 1, "an unescaped &".into(), "write &amp;");
            match event {
                Err(_) if text.get(start..).is_some_and(|rest| rest.starts_with('&')) => {
                    return Err(bare_ampersand());
                }
                Err(error) => return Err(malformed(span, error.to_string(), ESCAPE_ANGLE)),
                Ok(Event::Start(_)) if parser.open.len() == DEEPEST => {
                    return Err((
                        span,
                        Complaint::new(
                            format!("elements are nested more than {DEEPEST} deep"),
                            ESCAPE_ANGLE,
                        ),
                    ));
                }
                Ok(Event::Start(_)) if parser.open.is_empty() && parser.has_root => {
                    return Err(malformed(
                        span,
                        "a second root element".into(),
                        "put all pairs inside one <evaluation>",
                    ));
                }
                Ok(Event::Start(tag))
                    if !tag.starts_with(|c: char| c.is_alphabetic() || c == '_')
                        || tag.attributes().any(|it| it.is_err()) =>
                {
                    return Err(malformed(
                        span,
                        "this is read as a tag, and is not a valid one".into(),
                        ESCAPE_ANGLE,
                    ));
                }
                Ok(Event::Start(tag)) => parser.open(tag.local_name().as_ref(), span),
                Ok(Event::End(tag)) => parser
                    .close(tag.local_name().as_ref(), span)
                    .map_err(|(span, cause)| malformed(span, cause, ESCAPE_ANGLE))?,
                Ok(Event::Text(words)) if parser.open.is_empty() && !words.trim().is_empty() => {
                    return Err(malformed(
                        span,
                        "text outside the root element".into(),
                        "remove it, or check that this is the right file",
                    ));
                }
                Ok(Event::Text(words)) => parser.gather(&words.xml10_content()),
                Ok(Event::CData(words)) => parser.gather(&words.xml10_content()),
                Ok(Event::GeneralRef(name))
                    if name.contains(|c: char| c.is_whitespace() || c == '<') =>
                {
                    return Err(bare_ampersand());
                }
                Ok(Event::GeneralRef(name)) => match name.resolve_char_ref() {
                    Ok(Some(character)) => parser.gather(character.encode_utf8(&mut [0; 4])),
                    _ => parser
                        .expand(&name)
                        .map_err(|complaint| (span, complaint))?,
                },
                Ok(Event::DocType(declarations)) => {
                    static ENTITY: LazyLock<Regex> = LazyLock::new(|| {
                        Regex::new(r#"<!ENTITY\s+(\S+)\s+("[^"]*"|'[^']*')"#)
                            .expect("the pattern is valid")
                    });
                    parser
                        .entities
                        .extend(ENTITY.captures_iter(&declarations).map(|found| {
                            (
                                found[1].to_owned(),
                                found[2][1..found[2].len() - 1].to_owned(),
                            )
                        }));
                }
                Ok(Event::Eof) => {
                    return match parser.open.pop() {
                        Some(element) => Err(malformed(
                            element.span,
                            format!("<{}> is never closed", element.name),
                            "the file may be cut short; add the closing tag",
                        )),
                        None => Ok(parser),
                    };
                }
                Ok(_) => {}
            }
        }
    }

    fn open(&mut self, name: &str, span: Range<usize>) {
        self.has_root = true;
        let part = ["question", "answer"].iter().position(|part| *part == name);
        match self.open.last() {
            Some(Element {
                pair: Some(pair), ..
            }) => {
                let found = &mut self.pairs[*pair];
                found.children.push(name.to_owned());
                if let Some(part) = part.filter(|part| found.parts[*part].is_none()) {
                    found.parts[part] = Some((span.clone(), String::new()));
                    self.gathering = Some((*pair, part, self.open.len()));
                }
            }
            Some(holder) if part.is_some() && self.stray.is_none() => {
                self.stray = Some((holder.span.clone(), holder.name.clone()))
            }
            _ => {}
        }
        let pair = (name == "qa_pair" && self.gathering.is_none()).then(|| {
            self.pairs.push(Found {
                span: span.clone(),
                ..Found::default()
            });
            self.pairs.len() - 1
        });
        self.open.push(Element {
            name: name.to_owned(),
            span,
            pair,
        });
    }

    fn close(&mut self, name: &str, span: Range<usize>) -> Result<(), (Range<usize>, String)> {
        let depth = self
            .open
            .iter()
            .rposition(|element| element.name == name)
            .ok_or((span, format!("</{name}> closes nothing")))?;
        if let unclosed @ [first, ..] = &self.open[depth + 1..] {
            return Err((
                first.span.clone(),
                format!(
                    "{} is read as a tag and never closed",
                    listed(unclosed.iter().map(|it| format!("<{}>", it.name)), 5)
                ),
            ));
        }
        if let Some(pair) = self
            .open
            .pop()
            .and_then(|element| element.pair)
            .map(|pair| &mut self.pairs[pair])
            .filter(|pair| pair.parts.iter().all(Option::is_some))
        {
            pair.children = Vec::new();
        }
        self.gathering = self.gathering.filter(|(.., start)| *start != depth);
        Ok(())
    }

    fn gather(&mut self, words: &str) {
        if let Some((_, text)) = self
            .gathering
            .and_then(|(pair, part, _)| self.pairs[pair].parts[part].as_mut())
        {
            text.push_str(words);
        }
    }

    fn expand(&mut self, name: &str) -> Result<(), Complaint> {
        let words = match (resolve_predefined_entity(name), self.entities.get(name)) {
            (Some(words), _) => words.to_owned(),
            (None, Some(words)) => quick_xml::escape::unescape(words)
                .map_err(|_| {
                    Complaint::new(
                        format!("the entity &{name}; refers to another, which is not supported"),
                        "write its text out",
                    )
                })?
                .into_owned(),
            (None, None) => {
                return Err(Complaint::new(
                    format!("not well-formed XML: unknown entity &{name};"),
                    "write the character itself, or &amp; for a literal &",
                ));
            }
        };
        self.expanded += words.len();
        if self.expanded > MOST_EXPANDED {
            return Err(Complaint::new(
                format!("entities expand to more than {} MiB", MOST_EXPANDED >> 20),
                "write the text out",
            ));
        }
        self.gather(&words);
        Ok(())
    }
}
