//! KID on the device: its layers are regrouped by what they depend on, as `kernels/decode.cu` describes.

use std::sync::Arc;

use bytemuck::Zeroable;
use half::f16;

use super::bert::Bert;
use super::driver::{Device, Launch, Ptr, Stream};
use super::kernels::{Csr, DecodeParams, GcnParams, GemmParams, Kernels, MAX_WIDTH, RgcnParams};
use super::layers::{Buffers, Dense, Encoder, OnDevice, Widths, WordVectors, check_size, upload_rows};
use super::layout::Layout;
use super::pack::{self, Joined, columns, fold, pad, padded, stack, transpose, unbiased};
use crate::Result;
use crate::network::fkg::Fkg;
use crate::network::{self, Linear, Matrix};

const NAME: &str = "KID's decoder";

pub struct Kid {
    bert: Option<Bert>,
    encoder: Encoder,
    /// Without its bias, which is added after the gather.
    gcn: Dense,
    gcn_bias: Ptr<f32>,
    /// From `h` to a row of the decoder's table of tokens.
    token_parts: Dense,
    /// All that does not depend on the batch.
    decode: DecodeParams,
}

impl Kid {
    pub fn upload(
        device: &Arc<Device>,
        kernels: &Kernels,
        stream: &mut Stream,
        words: WordVectors,
        kid: &network::Kid,
    ) -> Result<Self> {
        // The decoder pads all its vectors to one width.
        let d_n = kid.nodes.columns;
        let ffns = [&kid.span, &kid.frame, &kid.start, &kid.end, &kid.role];
        let widest_ffn = ffns.iter().fold(0, |widest, ffn| ffn.hidden.weight.rows.max(widest));
        check_size("the size of an FKG node", d_n, MAX_WIDTH)?;
        check_size("the hidden size of an FFN", widest_ffn, MAX_WIDTH)?;
        let width = padded(d_n.max(widest_ffn));

        let encoder = Encoder::of_stack(stream, "KID", words, kid.stack())?;
        let gcn = encoder.states.pad_outputs(&encoder.states.pad_inputs(&kid.gcn));

        // Three layers read two vectors joined: `π ⊕ y`, `π ⊕ g` and `g ⊕ h`. Their halves go separate ways, and
        // what reads `π` is folded with Q's output layer.
        let front = |layer: &Linear| columns(&layer.weight, 0..d_n);
        let message = fold(&front(&kid.fsg), &kid.span.output);
        let role_of_span = fold(&front(&kid.role.hidden), &kid.span.output);
        let role_of_graph = Linear { weight: back(&kid.role.hidden, d_n), bias: kid.role.hidden.bias.clone() };
        let end_of_graph = Linear { weight: front(&kid.end.hidden), bias: kid.end.hidden.bias.clone() };
        let mut frame_of_span = fold(&kid.frame.hidden.weight, &kid.span.output);
        frame_of_span.bias.iter_mut().zip(&kid.frame.hidden.bias).for_each(|(sum, bias)| *sum += bias);

        let mut layer = |parts: &[&Linear]| {
            Dense::upload(stream, NAME, &pad(&stack(parts, width, width), parts.len() * width, width)).map(|d| d.layer)
        };
        let decode = DecodeParams {
            from_target: layer(&[&frame_of_span, &message])?,
            frame_output: layer(&[&kid.frame.output])?,
            from_graph: layer(&[&kid.start.hidden, &end_of_graph, &role_of_graph])?,
            from_argument: layer(&[&role_of_span, &message])?,
            nodes: node_table(device, kernels, stream, kid, width)?,
            elements: stream.upload(&kid.fkg.elements)?,
            fsg_bias: stream.upload(&pad(&kid.fsg, width, 0).bias)?,
            width: width as u32,
            dummy: kid.fkg.dummy(),
            ..Zeroable::zeroed()
        };
        Ok(Self {
            gcn_bias: stream.upload(&gcn.bias)?,
            gcn: Dense::upload(stream, "KID's GCN", &unbiased(gcn.weight))?,
            token_parts: Dense::upload(stream, NAME, &token_parts(kid, encoder.states, width))?,
            bert: kid.bert.as_ref().map(|bert| Bert::upload(stream, bert)).transpose()?,
            encoder,
            decode,
        })
    }
}

impl OnDevice for Kid {
    fn widths(&self) -> Widths {
        let own = self.encoder.widths().max(Widths { wide: self.token_parts.outputs, ..Widths::default() });
        self.bert.iter().map(Bert::widths).fold(own, Widths::max)
    }

    fn launches(&self, kernels: &Kernels, layout: &Layout, buffers: &Buffers) -> Vec<Launch> {
        let Buffers { input, narrow: [alpha, messages, h], wide: tokens, output, .. } = *buffers;
        let rows = layout.row_count.on(input);
        let gcn = GcnParams {
            rows,
            tokens: layout.row_tokens.on(input),
            tree: Csr { starts: layout.tree_starts.on(input), columns: layout.tree_columns.on(input) },
            alpha,
            messages,
            bias: self.gcn_bias,
            out: h,
            width: self.gcn.outputs as u32,
            unused: 0,
        };
        let decode = DecodeParams {
            count: layout.target_count.on(input),
            targets: layout.targets.on(input),
            candidates: layout.candidates.on(input),
            tokens,
            out: output.cast(),
            ..self.decode
        };
        let mut launches = self.bert.as_ref().map_or(Vec::new(), |bert| bert.launches(kernels, layout, buffers));
        launches.extend(self.encoder.launches(kernels, layout, buffers, &[]));
        launches.push(kernels.gemm(layout.size, self.gcn.apply(rows, alpha, messages)));
        launches.extend(kernels.gcn_and_gemm(layout.size, gcn, self.token_parts.apply(rows, h, tokens)));
        launches.push(kernels.decode.launch(layout.sequence_room(), decode));
        launches
    }
}

/// The weights of a layer's inputs from `first` on.
fn back(layer: &Linear, first: usize) -> Matrix {
    columns(&layer.weight, first..layer.weight.columns)
}

/// The layer whose outputs are each of `biases` times the input.
fn dotted_with(biases: &[&[f32]]) -> Linear {
    unbiased(Matrix { rows: biases.len(), columns: biases[0].len(), data: biases.concat() })
}

/// The layer from `h` to the decoder's `TokenPart`s.
fn token_parts(kid: &network::Kid, h: Joined, width: usize) -> Linear {
    // Equation 4: `W (h_j - h_i) + V (h_j + h_i)` is `(V - W) h_i + (V + W) h_j`.
    let (span, d_h) = (&kid.span.hidden.weight, h.0 + h.1);
    let side = |sign: f32| pack::matrix(span.rows, d_h, |row, at| span.row(row)[d_h + at] + sign * span.row(row)[at]);
    let parts = [
        Linear { weight: side(-1.0), bias: kid.span.hidden.bias.clone() },
        unbiased(side(1.0)),
        unbiased(transpose(&kid.start.output.weight)),
        unbiased(transpose(&kid.end.output.weight)),
        unbiased(back(&kid.end.hidden, kid.nodes.columns)),
        dotted_with(&[&kid.start.output.bias, &kid.end.output.bias]),
    ];
    h.pad_inputs(&stack(&parts.each_ref(), width, d_h))
}

/// Runs the RGCN (equation 20) over the whole FKG, and makes the decoder's table of `NodePart`s in `stream`'s memory.
///
/// There are far fewer input embeddings than nodes, so those are multiplied first and gathered after.
fn node_table(
    device: &Arc<Device>,
    kernels: &Kernels,
    stream: &mut Stream,
    kid: &network::Kid,
    width: usize,
) -> Result<Ptr<f16>> {
    let scratch = &mut Stream::new(device)?;
    let (inputs, nodes) = (kid.nodes.rows, kid.fkg.inputs.len());
    let counts = scratch.upload(&[inputs as u32, nodes as u32])?;

    let weights: Vec<_> = [&kid.rgcn_self].into_iter().chain(&kid.rgcn).map(|w| unbiased(w.clone())).collect();
    let weights = pad(&stack(&weights.iter().collect::<Vec<_>>(), width, width), weights.len() * width, width);
    let weights = Dense::upload(scratch, "the RGCN", &weights)?;
    let embeddings = upload_rows(scratch, "the RGCN", &pack::resize(&kid.nodes, inputs, width))?;
    let messages = scratch.allocate(inputs * weights.outputs)?;

    let parts = [
        unbiased(transpose(&kid.role.output.weight)),
        unbiased(back(&kid.fsg, kid.nodes.columns)),
        dotted_with(&[&kid.role.output.bias]),
    ];
    let parts = Dense::upload(scratch, NAME, &stack(&parts.each_ref(), width, width))?;
    let table = stream.allocate(nodes * (width + parts.outputs))?;
    let stride = (width + parts.outputs) as u32;

    let rgcn = RgcnParams {
        nodes: counts.offset(1),
        inputs: scratch.upload(&kid.fkg.inputs)?,
        relations: upload_relations(scratch, &kid.fkg)?,
        messages,
        out: table,
        width: width as u32,
        out_stride: stride,
    };
    let parts =
        GemmParams { in_stride: stride, out_stride: stride, ..parts.apply(rgcn.nodes, table, table.offset(width)) };
    let launches = [
        kernels.gemm(inputs, weights.apply(counts, embeddings, messages)),
        kernels.rgcn.launch(nodes, rgcn),
        kernels.gemm(nodes, parts),
    ];
    for launch in &launches {
        // SAFETY: the sizes are those that were allocated above, and `scratch` waits for its work when it is dropped.
        unsafe { scratch.launch(launch)? };
    }
    scratch.synchronise()?;
    Ok(table)
}

/// All relations as one CSR matrix, with a row for each node and relation, whose columns are input embeddings.
pub fn upload_relations(stream: &mut Stream, fkg: &Fkg) -> Result<Csr> {
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for node in 0..fkg.inputs.len() {
        for relation in &fkg.relations {
            columns.extend(relation.neighbours(node).iter().map(|&neighbour| fkg.inputs[neighbour as usize]));
            starts.push(columns.len() as u32);
        }
    }
    Ok(Csr { starts: stream.upload(&starts)?, columns: stream.upload(&columns)? })
}
