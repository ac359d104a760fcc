#pragma once

#include "dorsal/models/stcnn_network.hpp"
#include "dorsal/store/safetensors.hpp"

// A sampled model as a safetensors file. docs/models.md describes the format.

namespace dorsal {

inline constexpr int stcnn_format_version = 1;

namespace detail {

inline constexpr const char* stcnn_format = "dorsal.stcnn";

inline std::string format_templates_name(Index bank) {
    return format_text("conv2.{}.templates", bank);
}

/// Calls `visit(key, field)` on each field. Serialisation and parsing share this list.
template <class Origin, class Visitor>
void visit_origin_fields(Origin& origin, const Visitor& visit) {
    visit("clip", origin.clip);
    visit("clip_name", origin.clip_name);
    visit("group", origin.group);
    visit("band", origin.band);
    visit("frame", origin.frame);
    visit("row", origin.row);
    visit("column", origin.column);
}

template <class Json>
Json serialise_stcnn_settings(const Stcnn& model) {
    Json origins = Json::array();
    for (const TemplateBank& bank : model.banks) {
        origins.push_back(Json::array());
        for (const TemplateOrigin& origin : bank.origins) {
            Json& entry = origins.back().emplace_back();
            visit_origin_fields(origin, [&](const char* key, const auto& field) { entry[key] = field; });
            if (origin.clip_checksum != 0) entry["clip_checksum"] = origin.clip_checksum;
        }
    }
    Json variant;
    Variant::visit_fields(model.variant, [&](const char* key, const auto& field) { variant[key] = field; });
    return {{"longest_side", model.preparation.longest_side},
            {"frame_rate", model.preparation.frame_rate},
            {"normalised", model.match == Match::normalised},
            {"mirror", model.mirror},
            {"variant", variant},
            {"groups", model.groups ? Json(model.groups->groups()) : Json()},
            {"origins", origins}};
}

template <class Json>
Stcnn read_stcnn_header(const SafetensorsReader<Json>& file) {
    file.require_format(stcnn_format, stcnn_format_version, "a dorsal fixed-template model");
    const Json settings = Json::parse(file.get_metadata("settings"));
    Stcnn model{.preparation = {settings.at("longest_side"), settings.at("frame_rate")},
                .match = settings.at("normalised").template get<bool>() ? Match::normalised : Match::plain,
                .mirror = settings.at("mirror")};
    model.preparation.validate();
    Variant::visit_fields(model.variant,
                          [&](const char* key, auto& field) { settings.at("variant").at(key).get_to(field); });
    model.variant.validate();
    for (std::size_t bank_index = 0; bank_index < model.banks.size(); ++bank_index) {
        TemplateBank& bank = model.banks[bank_index];
        bank.window = tacchetti::template_windows[bank_index];
        for (const Json& entry : settings.at("origins").at(bank_index)) {
            TemplateOrigin& origin = bank.origins.emplace_back();
            visit_origin_fields(origin, [&](const char* key, auto& field) { entry.at(key).get_to(field); });
            if (entry.contains("clip_checksum")) entry.at("clip_checksum").get_to(origin.clip_checksum);
        }
        if (bank.count() == 0) fail("the model has no templates of size {}", bank.window.space);
    }
    if (!settings.at("groups").is_null()) {
        model.groups = ChannelGroups(settings.at("groups").template get<std::vector<std::vector<Index>>>());
        if (model.groups->make_group_indices({0, model.get_bank_labels().size()}).get_group_count() !=
            model.groups->size())
            fail("groups contains a template index out of range: the model has {} templates",
                 model.get_bank_labels().size());
    }
    return model;
}

template <class Json>
Stcnn read_stcnn(SafetensorsReader<Json>& file) {
    Stcnn model = read_stcnn_header(file);
    for (Index bank_index = 0; bank_index < std::ssize(model.banks); ++bank_index) {
        TemplateBank& bank = model.banks[bank_index];
        bank.values = file.read(format_templates_name(bank_index), bank.get_extents());
        if (!std::ranges::all_of(bank.values, [](float value) { return std::isfinite(value); }))
            fail("tensor {} contains NaN or infinite values", format_templates_name(bank_index));
    }
    return model;
}

}  // namespace detail

/// For write_atomically. `model` must outlive the result.
template <class Json = nlohmann::json>
OutputFile make_stcnn_file(Path path, const Stcnn& model) {
    return {std::move(path), [&model](std::ostream& stream) {
                std::vector<NamedTensor> tensors;
                tensors.reserve(model.banks.size());
                for (const TemplateBank& bank : model.banks)
                    tensors.push_back(NamedTensor::from_values<float>(
                        detail::format_templates_name(std::ssize(tensors)), bank.get_extents(), bank.values));
                write_safetensors<Json>(stream, tensors,
                                        {{"format", detail::stcnn_format},
                                         {"format_version", std::to_string(stcnn_format_version)},
                                         {"settings", detail::serialise_stcnn_settings<Json>(model).dump(
                                                          -1, ' ', false, Json::error_handler_t::replace)}});
            }};
}

template <class Json = nlohmann::json>
void save_stcnn(const Path& path, const Stcnn& model) {
    write_atomically({make_stcnn_file<Json>(path, model)});
}

template <class Json = nlohmann::json>
bool is_stcnn_file(const Path& path) {
    return read_safetensors<Json>(
        path, [](const SafetensorsReader<Json>& file) { return file.get_metadata("format") == detail::stcnn_format; });
}

/// Returns the saved model without the values of its templates.
template <class Json = nlohmann::json>
Stcnn inspect_stcnn_file(const Path& path) {
    return read_safetensors<Json>(path, detail::read_stcnn_header<Json>);
}

template <class Json = nlohmann::json>
Stcnn load_stcnn(const Path& path) {
    return read_safetensors<Json>(path, detail::read_stcnn<Json>);
}

}  // namespace dorsal
