// Prints the frames of each line of standard input.
//
//     echo "He received the book." | frames [MODEL]

#include <iostream>
#include <kid.hpp>

int main(int count, char **arguments) try {
    kid::Parser parser(count > 1 ? kid::Model::open(arguments[1]) : kid::Model::bundled());
    for (std::string line; std::getline(std::cin, line);) {
        for (const kid::Sentence &sentence : parser.parse(line)) {
            for (const kid::Frame &frame : sentence.frames) {
                std::cout << frame.name << ": " << frame.target.text << '\n';
                for (const kid::Element &element : frame.elements)
                    std::cout << "  " << element.name << ": " << element.text << '\n';
            }
        }
    }
} catch (const kid::Error &error) {
    std::cerr << "frames: " << error.what() << '\n';
    return 1;
}
