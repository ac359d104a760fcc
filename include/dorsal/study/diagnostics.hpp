#pragma once

#include <algorithm>
#include <vector>

#include "dorsal/core/error.hpp"

namespace dorsal::study {

/// Collects error messages, so that one run reports all of them.
class Diagnostics {
public:
    void add_error(const std::string& message) {
        if (std::ranges::find(messages_, message) == messages_.end()) messages_.push_back(message);
    }

    /// Calls `function`. If it throws an `Error`, records the message with the prefix `context` and returns false.
    template <class Function>
    bool try_invoke(const std::string& context, const Function& function) {
        try {
            function();
            return true;
        } catch (const Error& error) {
            add_error(context.empty() ? error.what() : context + ": " + error.what());
            return false;
        }
    }

    std::size_t size() const { return messages_.size(); }

    void throw_if_errors(const std::string& context) const {
        constexpr std::size_t max_listed_count = 100;
        if (messages_.empty()) return;
        std::vector<std::string> listed_messages = messages_;
        listed_messages.resize(std::min(size(), max_listed_count));
        if (size() > max_listed_count) listed_messages.push_back(format_text("and {} more", size() - max_listed_count));
        fail("{} has {} {}:\n  {}", context, size(), size() == 1 ? "error" : "errors", join(listed_messages, "\n  "));
    }

private:
    std::vector<std::string> messages_;
};

}  // namespace dorsal::study
