package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/hourgate/hourgate/internal/catalog"
)

const dollars = "USD"

// Price returns what t's calls cost, or nil if that is unknown.
func (c *Config) Price(t Target) *catalog.Price {
	if f := c.known[t]; f != nil {
		return f.price
	}
	if m := c.Models[t.String()]; m.Price == nil && m.SameAs != (Target{}) {
		t = m.SameAs
	}
	if price := c.Models[t.String()].Price; price != nil {
		return price
	}
	return catalog.Lookup(c.kindOf(t.Provider), t.Model)
}

// kindOf returns the well-known provider that a name stands for, if any.
func (c *Config) kindOf(provider string) string {
	if p := c.Providers[provider]; p != nil {
		return p.Kind
	}
	return provider
}

// completePrices runs before the providers are completed, since an analysis never does that.
func (c *Config) completePrices(src *source) {
	c.completeCurrencies(src)
	for name, m := range sorted(c.Models) {
		price, path := m.Price, "models."+name+".price"
		if price == nil {
			continue
		}
		providerName, _, _ := strings.Cut(name, "/")
		provider := cmp.Or(c.Providers[providerName], &Provider{})
		price.UsualTiers = catalog.UsualTiers(strings.ToLower(cmp.Or(provider.Kind, providerName)))

		zone := provider.Timezone
		if price.Timezone != "" {
			if err := zone.UnmarshalText([]byte(price.Timezone)); err != nil {
				src.fail(path+".timezone", "%v", err)
			}
		}
		price.Zone = zone.Location

		if price.Currency != "" {
			if price.Currency = currencyCode(src, path+".currency", price.Currency); price.Currency == dollars {
				price.Currency = ""
			}
			price.UnitUSD = c.Currencies[price.Currency]
		}
		requireRates(src, path, price.Long)
		completeBands(src, path, price)
	}
}

var threeLetters = regexp.MustCompile(`^[A-Za-z]{3}$`)

func currencyCode(src *source, path, text string) string {
	if !threeLetters.MatchString(text) {
		src.fail(path, "want a currency's three letters, such as USD, EUR or CNY")
	}
	return strings.ToUpper(text)
}

func (c *Config) completeCurrencies(src *source) {
	byCode := map[string]float64{}
	for name, usd := range sorted(c.Currencies) {
		path := "currencies." + name
		code := currencyCode(src, path, name)
		switch _, twice := byCode[code]; {
		case twice:
			src.fail(path, "%s is set twice", code)
		case usd == 0:
			src.fail(path, "want the dollars that one %s is worth, above 0", code)
		case code == dollars && usd != 1:
			src.fail(path, "costs are kept in dollars, so USD is 1; give the dollars that each other currency is worth")
		}
		byCode[code] = usd
	}
	c.Currencies = byCode
}

func (c *Config) currencyWarnings() (warnings []string) {
	for name, m := range sorted(c.Models) {
		if p := m.Price; p != nil && !p.InDollars() {
			warnings = append(warnings, fmt.Sprintf(
				"%s is priced in %s, so its calls have no cost in dollars: give the dollars that one %[2]s is worth under `currencies`", name, p.Currency))
		}
	}
	return warnings
}

// requireRates keeps a rate that is left out from being read as free.
func requireRates(src *source, path string, long *catalog.LongPrompt) {
	required := []string{"input"}
	if long != nil {
		required = append(required, "long_prompt.above", "long_prompt.input")
	}
	for _, key := range required {
		if key = path + "." + key; !src.has(key) || src.blank[key] {
			src.fail(key, "is missing")
		}
	}
}

// Discounts returns the slower tiers, other than batch, that t's model is known to
// have, each with its share of the standard price. A cloud has only those that
// the config lists for it, and a tier listed at no discount is left out.
func (c *Config) Discounts(t Target) map[string]float64 {
	original := c.Original(t)
	discounts := catalog.Offers(c.kindOf(t.Provider), original.Model)
	if price := c.Price(t); price != nil {
		own := price == c.Models[t.String()].Price
		for tier, share := range price.Tiers {
			_, offered := discounts[tier]
			if _, background := catalog.BackgroundWindow(tier); share >= 1 {
				delete(discounts, tier)
			} else if offered || own && (background || tier == catalog.Flex) {
				discounts[tier] = share
			}
		}
	}
	return discounts
}
