#include "dorsal/io/rdm_files.hpp"
#include "support/files.hpp"
#include "support/rdm_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("A text RDM is parsed identically in every dialect") {
    const TemporaryDirectory directory;
    const auto [text, labels] = GENERATE(table<std::string, std::string>(
        {{"0,1.5,2\n1.5,0,3\n2,3,0\n", ""},
         {"# made by a script\n0.0e+00  1.5e+00 2\n1.5 0 3\n2 3 0\n", ""},
         {"0;1,5;2\r\n1,5;0;3\r\n2;3;0", ""},
         {",0,1,2\n0,0,1.5,2\n1,1.5,0,3\n2,2,3,0\n", "0, 1, 2"},
         {"0,1,2\n0.0,1.5,2.0\n1.5,0.0,3.0\n2.0,3.0,0.0\n", "0, 1, 2"},
         {"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1.5,2\n\"2\",1.5,0,3\n\"3\",2,3,0\n", "1, 2, 3"},
         {"1.5\n2\n3\n", ""},
         {",1.5,2\n1.5,,3\n2,3,\n", ""},
         {",0,1,2\n0,,1.5,2\n1,1.5,,3\n2,2,3,\n", "0, 1, 2"},
         {"0\n1.5,0\n2,3,0\n", ""},
         {",1,2,3\n1,0,1.5,2\n2,1.5,0,3\n3,2,3,0\n", "1, 2, 3"},
         {",1.0,2.0,3.0\n1,0,1.5,2\n2,1.5,0,3\n3,2,3,0\n", "1, 2, 3"},
         {",X1,X2,X3\n1,0,1.5,2\n2,1.5,0,3\n3,2,3,0\n", "1, 2, 3"},
         {",3,1,2\n1,2,0,1.5\n2,3,1.5,0\n3,0,2,3\n", "1, 2, 3"},
         {",0.5,1.5,2.5\n0.5,0,1.5,2\n1.5,1.5,0,3\n2.5,2,3,0\n", "0.5, 1.5, 2.5"},
         {",A,B,C\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", "a, b, c"},
         {",a,b,c\na,,1.5,2\nb,,,3\nc,,,\n", "a, b, c"},
         {"310,101,205\n0,1.5,2\n1.5,0,3\n2,3,0\n", "310, 101, 205"},
         {"name,a,7,9\na,0,1.5,2\n7,1.5,0,3\n9,2,3,0\n", "a, 7, 9"},
         {"video,image,sound\n0,1.5,2\n1.5,0,3\n2,3,0\n", "video, image, sound"},
         {",0,1,2\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", "a, b, c"},
         {",a,b,c\n0,0,1.5,2\n1,1.5,0,3\n2,2,3,0\n", "a, b, c"},
         {",a,b,c\na,1,1.5,2\nb,1.5,1,3\nc,2,3,1\n", "a, b, c"},
         {"Exported,2026-01-05\nUser,ann\n\n,a,b,c\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", "a, b, c"},
         {"a 1,b 2,c 3\n0,1.5,2\n1.5,0,3\n2,3,0\n", "a 1, b 2, c 3"},
         {",name,a 1,b 2,,c 3\n,a 1,0,1.5,,2\n,b 2,1.5,0,,3\n,c 3,2,3,,0\n", "a 1, b 2, c 3"},
         {"a 1,0,1.5,2\nb 2,1.5,0,3\nc 3,2,3,0\n", "a 1, b 2, c 3"},
         {"a 1\tb 2\tc 3\na 1\t0\t1.5\t2\nb 2\t1.5\t0\t3\nc 3\t2\t3\t0\n", "a 1, b 2, c 3"},
         {"\ufeffMy RDM;;;\n\nname;a 1;b 2;c 3\na 1;0;1,5;2\n;;;\nb 2;;0;3\nc 3;;;0\n", "a 1, b 2, c 3"}}));
    INFO(text);
    const std::vector<Rdm> rdms = read_rdms(directory.write_file("r.csv", text));
    REQUIRE(rdms.size() == 1);
    CHECK(copy_pairs(rdms[0]) == std::vector{1.5, 2.0, 3.0});
    CHECK(join(rdms[0].labels()) == labels);
}

TEST_CASE("The delimiter is detected in a long or a wide table") {
    const TemporaryDirectory directory;
    const auto read_extents = [&](const std::string& text) {
        return read_array(directory.write_file("t.txt", text)).extents;
    };
    // Lines of 13 bytes put the first 256 KiB's end within a line's first number.
    CHECK(read_extents(join(std::vector<std::string>(21'000, "1.25000000 2"), "\n").insert(0, 9, '\n')) ==
          std::vector<Index>{21'000, 2});
    const std::string header = join(std::vector<std::string>(3000, std::string(100, 'v')), ",");
    CHECK(read_extents(header + "\r\n" + join(std::vector<std::string>(3000, "1"), ",")) ==
          std::vector<Index>{1, 3000});
}

TEST_CASE("Errors in a numeric table give the file, the position and the value") {
    const TemporaryDirectory directory;
    const auto read_text_rdms = [&](const std::string& text) { return read_rdms(directory.write_file("r.csv", text)); };
    CHECK_ERROR(InputError, read_text_rdms("0,1,2\n1,0,x3\n2,3,0\n"), "r.csv", "row 2", "column 3", "\"x3\"");
    CHECK_ERROR(InputError, read_text_rdms(",a,c,d\na,0,1,2\nb,1,0,3\nc,2,3,0\n"), "row 2", "\"b\"", "\"c\"");
    CHECK_ERROR(InputError, read_text_rdms("title\n"), "r.csv", "0 rows");
    CHECK_ERROR(InputError, read_text_rdms("x0,2.5,1\n4.5,0,3\n"), "row 1", "column 1", "\"x0\"");
    CHECK_ERROR(InputError, read_text_rdms(",a,b,c\na,1,2,3\nb,4,5,6\nc,7,8,9\n"), "r.csv", "symmetric");
}

TEST_CASE("Numeric headers and identifier columns are not read as patterns") {
    const TemporaryDirectory directory;
    const auto [text, labels] =
        GENERATE(table<std::string, std::string>({{"condition,0,1,2\na,1.5,2.5,0.5\nb,3.5,4.5,5.5\n", "a, b"},
                                                  {"action,0,1,2\na,1.5,2.5,0.5\nb,3.5,4.5,5.5\n", "a, b"},
                                                  {"condition,0.1,0.2,0.3\na,1.5,2.5,0.5\nb,3.5,4.5,5.5\n", "a, b"},
                                                  {"stimulus_id,u,v,w\n101,1.5,2.5,0.5\n205,3.5,4.5,5.5\n", "101, 205"},
                                                  {"item,u,v,w\n101,1.5,2.5,0.5\n205,3.5,4.5,5.5\n", "101, 205"},
                                                  {"imageNr,u,v,w\n1,1.5,2.5,0.5\n2,3.5,4.5,5.5\n", "1, 2"},
                                                  {"#,u,v,w\n1,1.5,2.5,0.5\n2,3.5,4.5,5.5\n", "1, 2"},
                                                  {"speed,0,1,2\n10,1.5,2.5,0.5\n20,3.5,4.5,5.5\n", "10, 20"},
                                                  {"u,v,w,label\n1.5,2.5,0.5,a\n3.5,4.5,5.5,b\n", "a, b"},
                                                  {"label,u,v,w\n,1.5,2.5,0.5\n,3.5,4.5,5.5\n", ""},
                                                  {"1021,1022,1030\n1.5,2.5,0.5\n3.5,4.5,5.5\n", ""},
                                                  {"a,1.5,2.5,0.5\nb,3.5,4.5,5.5\n", "a, b"}}));
    INFO(text);
    const std::vector<Variable> variables = read_variables(directory.write_file("p.csv", text));
    CHECK(variables[0].numbers.extents == std::vector<Index>{2, 3});
    CHECK(variables[0].numbers.values == std::vector{1.5, 2.5, 0.5, 3.5, 4.5, 5.5});
    CHECK(join(find_labels(variables)) == labels);
}

TEST_CASE("Data that resemble a header or identifiers are kept") {
    const TemporaryDirectory directory;
    const std::string text = GENERATE("0,1,2\n1,0,1\n2,1,0\n", "0,1,2\n5,6,7\n2,3,4\n", ",1,1\n1,,2\n1,2,\n",
                                      "0,0,0\n0.1,0.2,0.3\n0.4,0.5,0.7\n", ",2.5,1.5\n0.1,0.2,0.3\n0.4,0.5,0.7\n",
                                      "video,face,body\n1,0,0\n0,1,0\n1,1,0\n", "a,0,1,2\nb,1,0,1\nc,2,1,0\n");
    INFO(text);
    CHECK(read_array(directory.write_file("p.csv", text)).extents == std::vector<Index>{3, 3});
}

TEST_CASE("A symmetric matrix of integers below a counting header is one RDM") {
    const TemporaryDirectory directory;
    const std::vector<Rdm> rdms = read_rdms(directory.write_file("r.csv", "0,1,2\n0,0,1\n0,0,1\n1,1,0\n"));
    REQUIRE(rdms.size() == 1);
    CHECK(copy_pairs(rdms[0]) == std::vector<double>{0, 1, 1});
}

TEST_CASE("A square stack with a counting sequence on both axes remains a stack") {
    const TemporaryDirectory directory;
    CHECK(read_rdms(directory.write_file("r.csv", ",0,1,2\n0,1,2,3\n1,4,5,6\n2,7,8,9\n")).size() == 3);
}

TEST_CASE("An ambiguous row, column or separator in a numeric table is an error") {
    const TemporaryDirectory directory;
    const auto read_patterns = [&](const std::string& text) { return read_array(directory.write_file("p.csv", text)); };
    CHECK_ERROR(InputError, read_patterns("0,1,2,3\n5,4,7,3\n6,2,5,5\n"), "p.csv", "row 1", "header");
    CHECK_ERROR(InputError, read_patterns("movie,v1\n7,0.5\n3,1.5\n9,2.5\n4,0.1\n"), "first column", "7, 3");
    CHECK_ERROR(InputError, read_patterns("1,0.5\n2,1.5\n3,2.5\n4,0.1\n"), "first column", "1, 2");
    CHECK_ERROR(InputError, read_patterns("condition,run,v1\na,1,0.5\na,2,1.5\n"), "p.csv", "\"run\"");
    CHECK_ERROR(InputError, read_patterns("name,u,v\na,1,2\nb,3,5\nTotal,4,7\n"), "p.csv", "\"Total\"");
    CHECK_ERROR(InputError, read_patterns("0.5,\"1,100\"\n2.5,3\n"), "row 1", "\"1,100\"", "\"0.5\"");
    CHECK_ERROR(InputError, read_patterns("0,5;2\n1.100;3\n"), "row 2", "\"1.100\"", "\"0,5\"");
    CHECK_ERROR(InputError, read_patterns("950,\"1,100\"\n870,640\n"), "row 1", "\"1,100\"", "thousands");
    CHECK_ERROR(InputError, read_patterns("950;1.100\n870;640\n"), "row 1", "\"1.100\"", "thousands");
    CHECK_ERROR(InputError, read_patterns("name,u,v\na,1,2\nb,3,5\nSource: lab\n"), "p.csv", "4", "\"Source: lab\"");
    CHECK(read_patterns("1,1.414\n2,1.732\n").values == std::vector{1.0, 1.414, 2.0, 1.732});
    CHECK(read_patterns("0;1,125\n1,125;0\n").values == std::vector{0.0, 1.125, 1.125, 0.0});
}

}  // namespace
}  // namespace dorsal::test
