// answers json|fields RECORDS [FLAG...]: parses a file of JSON records as one batch, with the command line's flags, and
// prints the JSON or every typed field.

#include <cstring>
#include <fstream>
#include <iostream>
#include <kid.hpp>

template <class... Fields> void line(const Fields &...fields) { ((std::cout << fields << '|'), ...) << '\n'; }

std::uint32_t bits(float score) {
    std::uint32_t value;
    std::memcpy(&value, &score, sizeof value);
    return value;
}

void print_fields(const kid::Sentence &s) {
    line(s.record, s.index, s.offset, s.text);
    for (const kid::Token &t : s.tokens) line(t.text, t.start, t.end, t.lemma, t.pos, t.head ? long(*t.head) : -1);
    for (const kid::Frame &f : s.frames) {
        line(f.name, f.lu, bits(f.score), f.target.text, f.target.start, f.target.end);
        line(int(f.listed), int(f.event), to_string(f.status));
        if (f.reported) line(f.reported->cue);
        if (f.reported && f.reported->speaker) {
            const kid::Speaker &who = *f.reported->speaker;
            line(who.span_start, who.span_end, who.text, who.start, who.end);
        }
        for (std::size_t token : f.target.tokens) line(token);
        for (const kid::Element &e : f.elements) {
            line(e.name, e.core ? "true" : "false", bits(e.score), e.span_start, e.span_end, e.head);
            line(e.text, e.start, e.end, e.macrorole ? to_string(*e.macrorole) : "");
        }
    }
    for (const kid::EventRow &r : s.event_rows()) {
        line(r.sentence, r.frame, r.lu, r.target, r.score, to_string(r.status), r.reported_by, r.actor, r.undergoer);
        line(r.time, r.place, r.other_roles, r.target_start, r.target_end, r.offset, r.text);
    }
}

int main(int count, char **arguments) {
    std::string weights;
    kid::ModelOptions opening;
    kid::Options options;
    for (int at = 3; at < count; at++) {
        const std::string flag = arguments[at];
        if (flag == "--weights") weights = arguments[++at];
        if (flag == "--device") opening.device = arguments[++at];
        if (flag == "--precision") opening.precision = arguments[++at];
        if (flag == "--frames") opening.frames = arguments[++at];
        if (flag == "--bert") opening.bert = arguments[++at];
        if (flag == "--threads") options.threads = std::stoul(arguments[++at]);
        if (flag == "--only") options.only.push_back(arguments[++at]);
        if (flag == "--min-score") options.min_score = std::stof(arguments[++at]);
        if (flag == "--min-element-score") options.min_element_score = std::stof(arguments[++at]);
        if (flag == "--lexicon") options.lexicon = arguments[++at];
        if (flag == "--events") options.events = true;
        if (flag == "--syntax") options.syntax = true;
    }
    kid::Parser parser(weights.empty() ? kid::Model::bundled(opening) : kid::Model::open(weights, opening), options);

    kid::Batch batch;
    std::ifstream file(arguments[2]);
    for (std::string json; std::getline(file, json);) batch.add_json(json);
    const kid::Result result = parser.parse(batch);

    if (std::string_view(arguments[1]) == "json") {
        std::cout << result.json();
        return 0;
    }
    for (const kid::Record &record : result.records()) {
        if (record.error) line(record.error->what());
        for (const kid::Sentence &sentence : record.sentences) print_fields(sentence);
    }
}
