//! As much of SPDY/3.1 as Kubernetes' clients speak: they open streams, and both sides send data, with no flow control.

mod headers;

use std::io;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use crdplane_object::ApiError;
use flate2::{Compress, Compression, FlushCompress};
use foldhash::HashMap;
use http::header::{CONNECTION, UPGRADE};
use http::{HeaderName, HeaderValue, StatusCode};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::sync::{Mutex, mpsc};

use self::headers::HeaderReader;
use crate::http::reply::Reply;
use crate::http::request::Request;

const PROTOCOL_HEADER: HeaderName = HeaderName::from_static("x-stream-protocol-version");

/// The first word of a control frame: its mark, the version and the type. That of a data frame is its stream.
const CONTROL: u32 = 0x8003_0000;
const SYN_STREAM: u32 = CONTROL | 1;
const SYN_REPLY: u32 = CONTROL | 2;
const RST_STREAM: u32 = CONTROL | 3;
const PING: u32 = CONTROL | 6;
const FIN: u8 = 1;

const MAX_FRAME_BYTES: usize = 1024 * 1024;
const MAX_STREAMS: usize = 1024;

/// The reply that switches to SPDY, with the first protocol on offer that is `known`.
pub fn accept(request: &Request<'_>, known: &[&'static str]) -> Result<(Reply, OnUpgrade), ApiError> {
    let upgrade =
        request.head.extensions.get::<OnUpgrade>().filter(|_| request.header(UPGRADE).eq_ignore_ascii_case("SPDY/3.1"));
    let upgrade = upgrade.ok_or_else(|| ApiError::bad_request("Upgrade request required"))?;
    let lines = request.head.headers.get_all(PROTOCOL_HEADER).into_iter().filter_map(|line| line.to_str().ok());
    let protocol =
        lines.flat_map(|line| line.split(',')).find_map(|offer| known.iter().find(|it| **it == offer.trim()));
    let protocol =
        protocol.ok_or_else(|| ApiError::bad_request(format!("the server accepts only {}", known.join(", "))))?;
    let mut reply = Reply::new("".into());
    *reply.status_mut() = StatusCode::SWITCHING_PROTOCOLS;
    let headers = [(CONNECTION, "Upgrade"), (UPGRADE, "SPDY/3.1"), (PROTOCOL_HEADER, *protocol)];
    reply.headers_mut().extend(headers.map(|(name, text)| (name, HeaderValue::from_static(text))));
    Ok((reply, upgrade.clone()))
}

type Writer = Arc<Mutex<WriteHalf<TokioIo<Upgraded>>>>;

async fn write_frame(writer: &Writer, first_word: u32, flags: u8, payload: &[u8]) -> io::Result<()> {
    let second_word = u32::from(flags) << 24 | payload.len() as u32;
    let mut writer = writer.lock().await;
    writer.write_all(&[&first_word.to_be_bytes(), &second_word.to_be_bytes(), payload].concat()).await?;
    writer.flush().await
}

#[derive(Clone)]
pub struct Sender {
    writer: Writer,
    stream: u32,
}

impl Sender {
    pub async fn send(&self, data: &[u8]) -> io::Result<()> {
        for part in data.chunks(MAX_FRAME_BYTES) {
            write_frame(&self.writer, self.stream, 0, part).await?;
        }
        Ok(())
    }

    pub async fn finish(&self) -> io::Result<()> {
        write_frame(&self.writer, self.stream, FIN, &[]).await
    }
}

pub struct Stream {
    headers: HashMap<String, String>,
    pub incoming: mpsc::Receiver<Bytes>,
    pub sender: Sender,
}

impl Stream {
    /// By its name in lower case.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

pub struct Session {
    reader: ReadHalf<TokioIo<Upgraded>>,
    writer: Writer,
    headers: HeaderReader,
    deflater: Compress,
    open: HashMap<u32, mpsc::Sender<Bytes>>,
}

impl Session {
    pub fn new(connection: Upgraded) -> Self {
        let (reader, writer) = tokio::io::split(TokioIo::new(connection));
        let (writer, deflater) = (Arc::new(writer.into()), Compress::new(Compression::none(), true));
        Self { reader, writer, headers: HeaderReader::default(), deflater, open: HashMap::default() }
    }

    /// Passes on data until the client opens a stream, or leaves. Streams get data only while this is awaited.
    pub async fn next_stream(&mut self) -> io::Result<Option<Stream>> {
        loop {
            let Ok(first_word) = self.reader.read_u32().await else { return Ok(None) };
            let second_word = self.reader.read_u32().await?;
            let (is_last, length) = ((second_word >> 24) as u8 & FIN != 0, (second_word & 0xff_ffff) as usize);
            if length > MAX_FRAME_BYTES || self.open.len() > MAX_STREAMS {
                return Err(io::Error::other("a frame is too large, or too many streams are open"));
            }
            let mut payload = vec![0; length];
            self.reader.read_exact(&mut payload).await?;
            let mut payload = Bytes::from(payload);
            match first_word {
                SYN_STREAM => return self.open_stream(payload, is_last).await.map(Some),
                RST_STREAM => drop(self.open.remove(&payload.try_get_u32()?)),
                PING => write_frame(&self.writer, PING, 0, &payload).await?,
                stream => {
                    let Some(receiver) = self.open.get(&stream) else { continue };
                    if receiver.send(payload).await.is_err() || is_last {
                        self.open.remove(&stream);
                    }
                }
            }
        }
    }

    async fn open_stream(&mut self, mut payload: Bytes, is_last: bool) -> io::Result<Stream> {
        // Between the stream and its headers stand a parent and a priority.
        let (stream, ..) = (payload.try_get_u32()?, payload.try_get_u32()?, payload.try_get_u16()?);
        let headers = self.headers.read(&payload)?;
        let mut reply = Vec::with_capacity(64);
        reply.extend(stream.to_be_bytes());
        self.deflater.compress_vec(&0_u32.to_be_bytes(), &mut reply, FlushCompress::Sync)?;
        write_frame(&self.writer, SYN_REPLY, 0, &reply).await?;
        let (receiver, incoming) = mpsc::channel(16);
        self.open.extend((!is_last).then_some((stream, receiver)));
        Ok(Stream { headers, incoming, sender: Sender { writer: self.writer.clone(), stream } })
    }
}
